#include "grism/capture.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>

#include "image/direct_gma.hpp"
#include "opencl/extension.hpp"
#include "opencl/memory.hpp"
#include "support/fail.hpp"

namespace grism {

namespace gma = image::direct_gma;
using opencl::check;

struct CaptureRing::State {
  struct Place {
    Slot slot;
    opencl::Memory memory;
    std::optional<opencl::Pinned> pinned = {};
    /// The upload while the frame waits; afterwards, the consumer's work on it.
    opencl::Event busy = {};
    std::size_t bytes = 0;
    bool with_producer = false;
  };

  State(const Device& device, std::size_t frame_bytes)
      : device(device),
        uploads(Device::wrap(device.context(), device.info().id)),
        frame_bytes(frame_bytes) {}

  void add_pinned() {
    opencl::Pinned pinned(uploads, frame_bytes);
    places.push_back({{places.size(), pinned.bytes()},
                      opencl::allocate(device, frame_bytes, "a captured frame"),
                      std::move(pinned)});
  }

  void add_bus_addressable(gma::MakeResident* make_resident) {
    cl_int status = CL_SUCCESS;
    opencl::Memory memory(clCreateBuffer(device.context(), CL_MEM_READ_ONLY | gma::bus_addressable,
                                         frame_bytes, nullptr, &status));
    gma::BusAddress address;
    if (cl_mem buffer = memory.get(); status == CL_SUCCESS) {
      status = make_resident(uploads.queue(), 1, &buffer, CL_TRUE, &address, 0, nullptr, nullptr);
    }
    if (status == CL_SUCCESS && (address.surface == 0 || address.marker == 0)) {
      status = CL_OUT_OF_HOST_MEMORY;
    }
    if (status != CL_SUCCESS) {
      // The extension gives these two statuses meanings of its own.
      const char* cause = status == CL_OUT_OF_RESOURCES ? "; another program holds that memory"
                          : status == CL_OUT_OF_HOST_MEMORY
                              ? "; use fewer slots, or enlarge the driver's DirectGMA window"
                              : "";
      throw Error(Error::Kind::opencl,
                  fmt::format("cannot get {} bytes of DirectGMA memory for slot {} on {}: {}{}",
                              frame_bytes, places.size(), device.info().name,
                              opencl::status_name(status), cause),
                  status);
    }
    places.push_back({{places.size(), {}, address.surface, address.marker}, std::move(memory)});
  }

  /// Makes what follows in the device's queue wait until the frame has arrived.
  void await_arrival(const Place& place) const {
    if (wait_signal != nullptr) {
      check(wait_signal(device.queue(), place.memory.get(), place.slot.marker, 0, nullptr, nullptr),
            "wait for the capture card's marker", device);
      opencl::keep_order(device);
    } else if (const cl_event upload = place.busy.get()) {
      check(clEnqueueBarrierWithWaitList(device.queue(), 1, &upload, nullptr),
            "wait for a frame's upload", device);
    }
  }

  /// The place is free for the producer once all that is now in the device's queue has run.
  cl_int retire(Place& place) {
    cl_event done = nullptr;
    const cl_int status = clEnqueueMarkerWithWaitList(device.queue(), 0, nullptr, &done);
    if (status == CL_SUCCESS) {
      place.busy.reset(done);
    } else {
      clFinish(device.queue());
    }
    clFlush(device.queue());
    put(free, place);
    return status;
  }

  void put(std::deque<Place*>& line, Place& place) {
    const std::scoped_lock lock(mutex);
    line.push_back(&place);
    changed.notify_all();
  }

  /// Null if the ring is closed and the line is empty.
  Place* take(std::deque<Place*>& line) {
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return closed || !line.empty(); });
    if (line.empty() || (closed && &line == &free)) return nullptr;
    Place* place = line.front();
    line.pop_front();
    return place;
  }

  Device device;
  /// A second queue, so that uploads overlap the consumer's kernels.
  Device uploads;
  std::size_t frame_bytes;
  gma::WaitSignal* wait_signal = nullptr;
  std::deque<Place> places;

  std::mutex mutex;
  std::condition_variable changed;
  std::deque<Place*> free, submitted;
  bool closed = false;
};

CaptureRing::CaptureRing(const Device& device, std::size_t frame_bytes, std::size_t slots,
                         Transport preferred)
    : state_(std::make_unique<State>(device, frame_bytes)) {
  require(frame_bytes != 0 && slots != 0 && slots <= device.info().global_memory / frame_bytes,
          "cannot make a ring of {} frames of {} bytes on {}, which has {} bytes of memory", slots,
          frame_bytes, device.info().name, device.info().global_memory);
  gma::MakeResident* make_resident = nullptr;
  if (preferred == Transport::direct_gma && opencl::offers(device, gma::extension)) {
    make_resident =
        opencl::extension_function<gma::MakeResident>(device, "clEnqueueMakeBuffersResidentAMD");
  }
  if (make_resident != nullptr) {
    state_->wait_signal =
        opencl::extension_function<gma::WaitSignal>(device, "clEnqueueWaitSignalAMD");
  }
  for (std::size_t i = 0; i < slots; ++i) {
    if (transport() == Transport::direct_gma) {
      state_->add_bus_addressable(make_resident);
    } else {
      state_->add_pinned();
    }
    state_->free.push_back(&state_->places.back());
  }
}

CaptureRing::CaptureRing(CaptureRing&&) noexcept = default;
CaptureRing& CaptureRing::operator=(CaptureRing&&) noexcept = default;
CaptureRing::~CaptureRing() = default;

CaptureRing::Transport CaptureRing::transport() const {
  return state_->wait_signal != nullptr ? Transport::direct_gma : Transport::pinned;
}

std::optional<CaptureRing::Slot> CaptureRing::acquire() {
  State::Place* place = state_->take(state_->free);
  if (place == nullptr) return std::nullopt;
  if (const opencl::Event work = std::move(place->busy)) {
    const cl_event event = work.get();
    const cl_int status = clWaitForEvents(1, &event);
    if (status != CL_SUCCESS) state_->put(state_->free, *place);
    check(status, "finish the work on a captured frame", state_->device);
  }
  place->with_producer = true;
  ++place->slot.marker;
  return place->slot;
}

void CaptureRing::submit(const Slot& slot, std::optional<std::size_t> bytes) {
  require(slot.index < state_->places.size() && state_->places[slot.index].with_producer,
          "slot {} was not acquired, or was submitted twice", slot.index);
  State::Place& place = state_->places[slot.index];
  place.bytes = bytes.value_or(state_->frame_bytes);
  require(place.bytes <= state_->frame_bytes, "cannot submit {} bytes of a slot that holds {}",
          place.bytes, state_->frame_bytes);
  if (place.pinned && place.bytes != 0) {
    cl_event upload = nullptr;
    check(clEnqueueWriteBuffer(state_->uploads.queue(), place.memory.get(), CL_FALSE, 0,
                               place.bytes, place.slot.host.data(), 0, nullptr, &upload),
          "upload a frame", state_->device);
    place.busy.reset(upload);
    check(clFlush(state_->uploads.queue()), "upload a frame", state_->device);
  }
  place.with_producer = false;
  state_->put(state_->submitted, place);
}

void CaptureRing::close() {
  const std::scoped_lock lock(state_->mutex);
  state_->closed = true;
  state_->changed.notify_all();
}

bool CaptureRing::consume(const std::function<void(cl_mem, std::size_t)>& enqueue) {
  State::Place* place = state_->take(state_->submitted);
  if (place == nullptr) return false;
  try {
    state_->await_arrival(*place);
    enqueue(place->memory.get(), place->bytes);
  } catch (...) {
    state_->retire(*place);
    throw;
  }
  check(state_->retire(*place), "mark the end of the work on a frame", state_->device);
  return true;
}

std::size_t CaptureRing::ready() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->submitted.size();
}

}  // namespace grism
