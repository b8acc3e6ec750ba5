#include "grism/capture.hpp"

#include <cstring>
#include <thread>

#include "image/support.hpp"

namespace grism::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using Transport = CaptureRing::Transport;

constexpr std::size_t frame_bytes = 4096;

/// Consumes until the ring is closed, and returns all frames end to end.
Bytes drain(const Device& device, CaptureRing& ring, std::size_t frames) {
  const Buffer all(device, frames * frame_bytes);
  std::size_t filled = 0;
  const auto keep = [&](cl_mem frame, std::size_t bytes) {
    clEnqueueCopyBuffer(device.queue(), frame, all, 0, filled, bytes, 0, nullptr, nullptr);
    filled += bytes;
  };
  while (ring.consume(keep)) continue;
  Bytes bytes = all.read<std::uint8_t>();
  bytes.resize(filled);
  return bytes;
}

CaptureRing::Slot slot_of(CaptureRing& ring) {
  return ring.acquire().value_or(CaptureRing::Slot{.index = 99});
}

TEST(CaptureRing, DeliversEveryFrameInOrderFromAnotherThread) {
  const Bytes stream = random_bytes(200 * frame_bytes - 100);
  CaptureRing ring(device(), frame_bytes);
  const std::jthread producer([&] {
    for (std::size_t at = 0; at < stream.size(); at += frame_bytes) {
      const CaptureRing::Slot slot = slot_of(ring);
      const std::size_t bytes = std::min(frame_bytes, stream.size() - at);
      std::memcpy(slot.host.data(), &stream[at], bytes);
      ring.submit(slot, bytes);
    }
    ring.close();
  });
  EXPECT_TRUE(drain(device(), ring, 200) == stream);
}

TEST(CaptureRing, ReleasesAWaitingProducerWhenClosed) {
  CaptureRing ring(device(), frame_bytes, 1);
  ring.submit(slot_of(ring));
  const std::jthread producer([&] { EXPECT_FALSE(ring.acquire()); });
  ring.close();
  EXPECT_EQ(ring.ready(), 1);
}

TEST(CaptureRing, RefusesMisuseAndSurvivesAFailingConsumer) {
  CaptureRing ring(device(), frame_bytes, 1);
  const CaptureRing::Slot slot = slot_of(ring);
  EXPECT_THAT(error_of([&] { ring.submit(slot, 5000); }), HasSubstr("holds 4096"));
  ring.submit(slot);
  EXPECT_THAT(error_of([&] { ring.submit(slot); }), HasSubstr("submitted twice"));
  EXPECT_THROW(ring.consume([](cl_mem, std::size_t) { throw std::domain_error(""); }),
               std::domain_error);
  EXPECT_TRUE(ring.acquire());
  EXPECT_THAT(error_of([] { CaptureRing(device(), 1 << 30, 1 << 30); }), HasSubstr("cannot make"));
}

class DirectGma : public WithStandIn {};

TEST_F(DirectGma, GivesWayToPinnedMemoryWhereItIsNotOffered) {
  if (testing::Value(device().info().extensions, testing::Contains(HasSubstr("bus_addr")))) {
    GTEST_SKIP() << "this device offers DirectGMA";
  }
  CaptureRing ring(device(), frame_bytes, 2, Transport::direct_gma);
  EXPECT_EQ(ring.transport(), Transport::pinned);
  EXPECT_EQ(slot_of(ring).host.size(), frame_bytes);
}

TEST_F(DirectGma, HoldsTheWorkBackUntilTheCardHasWritten) {
  standin::reset({.direct_gma = true});
  const Device card_device = Device::best();
  CaptureRing ring(card_device, frame_bytes, 2, Transport::direct_gma);
  ASSERT_EQ(ring.transport(), Transport::direct_gma);
  const Bytes stream = random_bytes(9 * frame_bytes);
  const std::jthread card([&] {
    for (std::size_t frame = 0; frame < 9; ++frame) {
      const CaptureRing::Slot slot = slot_of(ring);
      ring.submit(slot);
      while (standin::calls({"clEnqueueCopyBuffer"}).size() <= frame) std::this_thread::yield();
      standin::card_writes(slot.bus_address,
                           std::as_bytes(std::span(&stream[frame * frame_bytes], frame_bytes)),
                           slot.marker_address, slot.marker);
    }
    ring.close();
  });
  EXPECT_TRUE(drain(card_device, ring, 9) == stream);

  const std::string resident = "clEnqueueMakeBuffersResidentAMD", wait = "clEnqueueWaitSignalAMD",
                    work = "clEnqueueCopyBuffer";
  auto calls = standin::calls({resident, wait, work, "clEnqueueWriteBuffer"});
  calls.resize(6);
  EXPECT_THAT(calls, ElementsAre(resident, resident, wait, work, wait, work));
}

TEST_F(DirectGma, ExplainsAFailureAndFreesWhatItTook) {
  const auto failure = [](cl_int status) {
    standin::reset(
        {.faults = {{"clEnqueueMakeBuffersResidentAMD", status, 2}}, .direct_gma = true});
    return error_of([] { CaptureRing(Device::best(), frame_bytes, 3, Transport::direct_gma); });
  };
  EXPECT_THAT(failure(CL_OUT_OF_RESOURCES), HasSubstr("another program"));
  EXPECT_THAT(failure(CL_OUT_OF_HOST_MEMORY), AllOf(HasSubstr("slot 1"), HasSubstr("fewer slots")));
  EXPECT_EQ(standin::calls({"clReleaseMemObject"}).size(), 2);
}

TEST_F(DirectGma, RunsNoWorkIfTheWaitFails) {
  standin::reset({.faults = {{"clEnqueueWaitSignalAMD"}}, .direct_gma = true});
  CaptureRing ring(Device::best(), frame_bytes, 1, Transport::direct_gma);
  ring.submit(slot_of(ring));
  EXPECT_THAT(error_of([&] { ring.consume([](cl_mem, std::size_t) { ADD_FAILURE(); }); }),
              HasSubstr("capture card's marker"));
}

}  // namespace
}  // namespace grism::test
