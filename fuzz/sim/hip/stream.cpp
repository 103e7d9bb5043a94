// Streams and events.
#include <chrono>

#include "fuzz/sim/hip/runtime.h"

using namespace wavefuzz::sim;

namespace {

struct Event {
  Runtime::Completions recorded;  // Empty, or its latest record.
  std::shared_ptr<std::chrono::steady_clock::time_point> time;
};

Event& event_of(hipEvent_t handle) { return *reinterpret_cast<Event*>(handle); }

Runtime::Completions tail(Runtime& runtime, hipStream_t handle) {
  Stream& stream = runtime.stream(handle);
  // A marker on the null stream also waits for the streams that take turns with it.
  if (stream.null && !runtime.streams.quiet()) runtime.streams.enqueue(stream, {});
  return stream.last ? Runtime::Completions{stream.last} : Runtime::Completions{};
}

template <class Body>
hipError_t with_event(hipEvent_t handle, Body body) {
  return api(
      [&](Runtime& runtime) { return handle != nullptr ? body(runtime, event_of(handle)) : hipErrorInvalidHandle; });
}

}  // namespace

extern "C" {

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
  return answer(stream, [&](Runtime& runtime) {
    return reinterpret_cast<hipStream_t>(&runtime.streams.create(Runtime::device, (flags & hipStreamNonBlocking) == 0));
  });
}

hipError_t hipStreamCreate(hipStream_t* stream) { return hipStreamCreateWithFlags(stream, hipStreamDefault); }
hipError_t hipStreamCreateWithPriority(hipStream_t* stream, unsigned flags, int /*priority*/) {
  return hipStreamCreateWithFlags(stream, flags);
}

hipError_t hipDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least != nullptr) *least = 0;
  if (greatest != nullptr) *greatest = 0;
  return hipSuccess;
}

hipError_t hipStreamGetFlags(hipStream_t stream, unsigned* flags) {
  return answer(flags, [&](Runtime& runtime) {
    return runtime.stream(stream).blocking ? hipStreamDefault : hipStreamNonBlocking;
  });
}

hipError_t hipStreamGetDevice(hipStream_t stream, hipDevice_t* device) {
  return answer(device, [&](Runtime& runtime) { return runtime.stream(stream).device; });
}

int hipGetStreamDeviceId(hipStream_t stream) {
  hipDevice_t device = -1;
  static_cast<void>(hipStreamGetDevice(stream, &device));
  return device;
}

hipError_t hipStreamIsCapturing(hipStream_t /*stream*/, hipStreamCaptureStatus* status) {
  return answer(status, [](Runtime&) { return hipStreamCaptureStatusNone; });
}

hipError_t hipStreamGetCaptureInfo(hipStream_t stream, hipStreamCaptureStatus* status, unsigned long long* /*id*/) {
  return hipStreamIsCapturing(stream, status);
}

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode* mode) {
  thread_local hipStreamCaptureMode current = hipStreamCaptureModeGlobal;
  return answer(mode, [&](Runtime&) { return std::exchange(current, *mode); });
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
  return api([&](Runtime& runtime) { return runtime.wait(tail(runtime, stream)); });
}

hipError_t hipStreamQuery(hipStream_t stream) {
  return api([&](Runtime& runtime) { return runtime.poll(tail(runtime, stream)); });
}

// Its queued work still runs.
hipError_t hipStreamDestroy(hipStream_t stream) {
  return stream != nullptr ? hipSuccess : Runtime::last_error = hipErrorInvalidHandle;
}

hipError_t hipDeviceSynchronize() {
  return api([](Runtime& runtime) { return runtime.wait(runtime.streams.pending(Runtime::device)); });
}

hipError_t hipDeviceReset() { return hipDeviceSynchronize(); }

hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void* data, unsigned /*flags*/) {
  return api([&](Runtime& runtime) {
    runtime.streams.enqueue(runtime.stream(stream), {.action = [=](Agent&) { callback(stream, hipSuccess, data); }});
    return hipSuccess;
  });
}

hipError_t hipLaunchHostFunc(hipStream_t stream, hipHostFn_t function, void* data) {
  return api([&](Runtime& runtime) {
    runtime.streams.enqueue(runtime.stream(stream), {.action = [=](Agent&) { function(data); }});
    return hipSuccess;
  });
}

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned /*flags*/) {
  return answer(event, [](Runtime&) { return reinterpret_cast<hipEvent_t>(std::make_unique<Event>().release()); });
}

hipError_t hipEventCreate(hipEvent_t* event) { return hipEventCreateWithFlags(event, hipEventDefault); }

hipError_t hipEventDestroy(hipEvent_t handle) {
  return with_event(handle, [](Runtime&, Event& event) {
    const std::unique_ptr<Event> owner(&event);
    return hipSuccess;
  });
}

hipError_t hipEventRecord(hipEvent_t handle, hipStream_t stream) {
  return with_event(handle, [&](Runtime& runtime, Event& event) {
    event.time = std::make_shared<std::chrono::steady_clock::time_point>();
    event.recorded = {runtime.streams.enqueue(
        runtime.stream(stream), {.action = [time = event.time](Agent&) { *time = std::chrono::steady_clock::now(); }})};
    return hipSuccess;
  });
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t handle, unsigned /*flags*/) {
  return with_event(handle, [&](Runtime& runtime, Event& event) {
    runtime.streams.enqueue(runtime.stream(stream), {.after = event.recorded});
    return hipSuccess;
  });
}

hipError_t hipEventSynchronize(hipEvent_t handle) {
  return with_event(handle,
                    [](Runtime& runtime, Event& event) { return runtime.wait(Runtime::Completions(event.recorded)); });
}

hipError_t hipEventQuery(hipEvent_t handle) {
  return with_event(handle, [](Runtime& runtime, Event& event) { return runtime.poll(event.recorded); });
}

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop) {
  return with_event(stop, [&](Runtime& runtime, Event& last) {
    if (start == nullptr || !last.time || !event_of(start).time) return hipErrorInvalidHandle;
    if (const hipError_t error = runtime.poll({event_of(start).recorded[0], last.recorded[0]}); error != hipSuccess)
      return error;
    *milliseconds = std::chrono::duration<float, std::milli>(*last.time - *event_of(start).time).count();
    return hipSuccess;
  });
}

}  // extern "C"
