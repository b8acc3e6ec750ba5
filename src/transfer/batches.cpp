#include "transfer/batches.hpp"

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>

#include "transfer/port.hpp"
#include "transfer/steps.hpp"
#include "transfer/threads.hpp"

namespace grism::transfer {
namespace {

class Stream {
 public:
  Stream(const Device& device, const Batches& batches)
      : device_(device),
        up_(with_own_queue(device)),
        down_(with_own_queue(device)),
        batches_(batches),
        slots_(batches.depth) {}

  void run_in_turn() {
    for (Slot& slot = slots_[0]; fill(slot); finish(slot)) begin(slot);
  }

  void run_overlapped() {
    std::future<void> reader =
        std::async(std::launch::async, [this] { to_end(&Stream::begin_all); });
    to_end(&Stream::finish_all);
    reader.get();
  }

 private:
  /// The ports are made when they are first needed, since a short input fills only one slot.
  struct Slot {
    std::optional<Port> input, output;
    std::size_t items = 0;
  };

  /// False at the end of the input.
  bool fill(Slot& slot) {
    const std::size_t room = batches_.most_items * batches_.input_bytes;
    if (!slot.input) slot.input.emplace(device_, up_, room, "the input");
    slot.items = batches_.read(slot.input->host());
    return slot.items > 0;
  }

  void begin(Slot& slot) {
    const std::size_t room = batches_.most_items * batches_.output_bytes;
    if (!slot.output) slot.output.emplace(device_, down_, room, "results");
    cl_mem input = slot.input->send(slot.input->host().first(slot.items * batches_.input_bytes));
    batches_.enqueue(input, slot.output->send({}), slot.items);
    slot.input->recall(0);
    slot.output->recall(slot.items * batches_.output_bytes);
  }

  void finish(Slot& slot) {
    batches_.write(slot.output->host().first(slot.items * batches_.output_bytes), slot.items);
  }

  void begin_all() {
    // Enqueueing the work on a batch takes half as long as reading the next.
    Background launcher;
    for (std::size_t filled = 0;
         wait_for([&] { return filled < finished_ + slots_.size() && !ended_; }); ++filled) {
      Slot& slot = slots_[filled % slots_.size()];
      if (!fill(slot)) break;
      launcher.start([this, &slot] {
        begin(slot);
        announce([&] { ++begun_; });
      });
    }
    launcher.wait();
  }

  void finish_all() {
    while (wait_for([&] { return finished_ < begun_; })) {
      finish(slots_[finished_ % slots_.size()]);
      announce([&] { ++finished_; });
    }
  }

  /// However one side ends, the other must not go on waiting for it.
  void to_end(void (Stream::*side)()) {
    try {
      (this->*side)();
    } catch (...) {
      announce([&] { ended_ = true; });
      throw;
    }
    announce([&] { ended_ = true; });
  }

  /// False if the other side has ended, and this does not hold.
  template <class Holds>
  bool wait_for(Holds holds) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return holds() || ended_; });
    return holds();
  }

  template <class Change>
  void announce(Change change) {
    const std::scoped_lock lock(mutex_);
    change();
    changed_.notify_all();
  }

  const Device device_, up_, down_;
  const Batches& batches_;
  std::deque<Slot> slots_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t begun_ = 0, finished_ = 0;
  bool ended_ = false;
};

}  // namespace

void stream(const Device& device, const Batches& batches) {
  Stream stream(device, batches);
  batches.depth > 1 ? stream.run_overlapped() : stream.run_in_turn();
}

}  // namespace grism::transfer
