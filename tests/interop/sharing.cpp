// What holds whichever API the program uses.
#include "interop/own_code.h"

#include <dlpack/dlpack.h>

using namespace test;

namespace {

constexpr int64_t n = 100003;
const std::vector<float> first = numbers(n, 1), second = numbers(n, 2), third = numbers(n, 3);

const char *device() { return OwnCode::device().c_str(); }

void add(const Runtime &runtime, berth_work_queue *queue, const std::vector<berth_arg> &args) {
  OK(berth_enqueue(queue, runtime.kernel("saxpy"), args.data(), args.size()));
}

std::shared_ptr<berth_work_queue> wrapped_queue(const Runtime &runtime, void *queue) {
  return made(berth_free_queue, berth_wrap_queue, runtime.handle, OwnCode::backend, queue);
}

} // namespace

INTEROP_SUITE {
  TEST_CASE("a call on the program's memory runs there, whatever the choice would be, and copies nothing") {
    const Scratch scratch;
    const std::string path = scratch / "trace.json";
    berth_options options = BERTH_OPTIONS_INIT;
    options.trace = path.c_str();
    const Runtime runtime("", options);
    void *const own = OwnCode::allocate(second);
    const auto x = wrapped(runtime, OwnCode::allocate(first), n), y = wrapped(runtime, own, n);
    const size_t transfers = count(read_file(path), "\"transfer\"");
    CHECK(runtime.run("saxpy", saxpy_args(n, 2, arg(x), arg(y))).device == device());
    CHECK(runtime.run("saxpy", saxpy_args(1, 2, arg(x), arg(y))).device == device());
    auto explained = runtime.explain("saxpy", saxpy_args(1, 2, arg(x), arg(y)));
    CHECK((explained["chosen"].reason == device() && explained["cpu:0"].code == "shared"));
    CHECK(OwnCode::read(OwnCode::make_queue(), own, n) == plus(plus(second, 2, first), 2, first, 1));
    CHECK((transfers > 0 && count(read_file(path), "\"transfer\"") == transfers));
  }

  TEST_CASE("Berth keeps no copy of shared memory that the program could leave out of date") {
    const Runtime runtime("");
    void *const own = OwnCode::allocate(first), *const queue = OwnCode::make_queue();
    const auto x = wrapped(runtime, own, n);
    std::vector<float> seen(n);
    OK(berth_read_buffer(x.get(), 0, n, seen.data()));
    CHECK(seen == first);
    OwnCode::write_late(queue, own, second);
    CHECK(OwnCode::read(queue, own, n) == second);
    OK(berth_trim(runtime.handle));
    OK(berth_write_buffer(x.get(), 1, n - 1, third.data() + 1));
    OK(berth_read_buffer(x.get(), 0, 2, seen.data()));
    CHECK((seen[0] == second[0] && seen[1] == third[1] && OwnCode::read(queue, own, n)[n - 1] == third[n - 1]));
  }

  TEST_CASE("a large call in slices takes shared memory beside an array, and stays within it") {
    constexpr int64_t large = 5000003;
    const Runtime runtime("");
    const std::vector<float> x = numbers(large + 5, 4), y = numbers(large + 5, 5);
    void *const own = OwnCode::allocate(y);
    CHECK(runtime.run("saxpy", saxpy_args(large, 3, array(x), arg(wrapped(runtime, own, large)))).device == device());
    CHECK(OwnCode::read(OwnCode::make_queue(), own, large + 5) == plus(y, 3, x, large));
  }

  TEST_CASE("Berth's work and the program's keep their order on a shared queue, in a seeded mix") {
    for (const bool is_berths : {false, true}) {
      const Runtime runtime("");
      void *stream = OwnCode::make_queue(), *own_x = OwnCode::allocate(first), *own_y = OwnCode::allocate(second);
      const auto queue = is_berths ? made(berth_free_queue, berth_create_queue, runtime.handle, device())
                                   : wrapped_queue(runtime, stream);
      const Buffer plain(runtime, third), our_x(runtime, first), our_y(runtime, second);
      if (is_berths) {
        OK(berth_share_queue(queue.get(), &stream));
        OK(berth_share_buffer(our_x.handle, device(), &own_x));
        OK(berth_share_buffer(our_y.handle, device(), &own_y));
      }
      const auto their_x = is_berths ? nullptr : wrapped(runtime, own_x, n),
                 their_y = is_berths ? nullptr : wrapped(runtime, own_y, n);
      const berth_arg x = is_berths ? our_x : arg(their_x), y = is_berths ? our_y : arg(their_y);
      const Sequence twice(runtime);
      for (int i = 0; i < 2; ++i) twice.add("saxpy", saxpy_args(n, 1, x, y));
      std::vector<float> model_x = first, model_y = second, seen(n);
      std::minstd_rand random(7);
      for (unsigned step = 0; step < 60; ++step) {
        switch (random() % 8) {
        case 0: OwnCode::write_late(stream, own_x, model_x = numbers(n, 10 + step)); break;
        case 1: OwnCode::write_late(stream, own_y, model_y = numbers(n, 10 + step)); break;
        case 2: add(runtime, queue.get(), saxpy_args(n, 1, x, y)), model_y = plus(model_y, 1, model_x); break;
        case 3: add(runtime, queue.get(), saxpy_args(n, 1, plain, y)), model_y = plus(model_y, 1, third); break;
        case 4: add(runtime, queue.get(), saxpy_args(n, 1, array(first), y)), model_y = plus(model_y, 1, first); break;
        case 5:
          OK(berth_replay(queue.get(), twice.handle));
          model_y = plus(model_y, 2, model_x);
          break;
        case 6:
          OK(berth_enqueue_read(queue.get(), static_cast<berth_buffer *>(y.value.data), 0, n, seen.data()));
          OK(berth_finish(queue.get()));
          CHECK(seen == model_y);
          break;
        default: CHECK(OwnCode::read(stream, own_y, n) == model_y);
        }
      }
      CHECK(OwnCode::read(stream, own_y, n) == model_y);
      OK(berth_finish(queue.get()));
    }
  }

  TEST_CASE("finishing a shared queue waits for the program's work on it too") {
    const Runtime runtime("");
    void *const stream = OwnCode::make_queue(), *const own = OwnCode::allocate(first);
    const auto queue = wrapped_queue(runtime, stream);
    OwnCode::write_late(stream, own, second);
    OK(berth_finish(queue.get()));
    CHECK(OwnCode::read(OwnCode::make_queue(), own, n) == second);
  }

  TEST_CASE("a queue that is not shared still runs calls on shared memory there") {
    const Runtime runtime("");
    void *const own = OwnCode::allocate(second);
    const auto x = wrapped(runtime, OwnCode::allocate(first), n), y = wrapped(runtime, own, n);
    for (const char *id : {device(), static_cast<const char *>(nullptr)}) {
      const Queue queue(runtime, id);
      for (int i = 0; i < 3; ++i) queue.add("saxpy", saxpy_args(n, 1, arg(x), arg(y)));
      OK(berth_finish(queue.handle));
    }
    CHECK(OwnCode::read(OwnCode::make_queue(), own, n) == plus(second, 6, first));
  }

  TEST_CASE("what would move shared memory, or reach past it, is refused with the reason") {
    const Runtime runtime("");
    void *const own = OwnCode::allocate(first), *data = nullptr;
    const auto x = wrapped(runtime, own, n), again = wrapped(runtime, own, n);
    std::vector<float> y = second;
    const auto is_refused = [](berth_status status, const char *words) {
      return status == BERTH_ERROR_ARGUMENT && last_error_has(words);
    };
    CHECK(is_refused(berth_map_buffer(x.get(), BERTH_IN, &data), "stays there"));
    CHECK(is_refused(berth_move_buffer(x.get(), "cpu:0"), "stays there"));
    CHECK(is_refused(berth_share_buffer(x.get(), nullptr, &data), "stays there"));
    OK(berth_move_buffer(x.get(), device()));
    OK(berth_share_buffer(x.get(), device(), &data));
    CHECK(data == own);
    CHECK(is_refused(runtime.run("saxpy", saxpy_args(n, 1, arg(x), arg(again))).status, "overlap"));
    berth_placement placement = BERTH_PLACEMENT_INIT;
    placement.deadline_ms = 1000;
    CHECK(is_refused(runtime.run("saxpy", saxpy_args(n, 1, arg(x), array(y)), &placement).status, "deadline"));
    placement = BERTH_PLACEMENT_INIT;
    placement.device = "cpu:0";
    CHECK(
        is_refused(runtime.run("saxpy", saxpy_args(n, 1, arg(x), array(y)), &placement).status, "cannot run on cpu:0"));
    const auto on_host = made(berth_free_buffer, berth_wrap_buffer, runtime.handle, nullptr, y.data(), BERTH_F32, n);
    CHECK(is_refused(runtime.run("saxpy", saxpy_args(n, 1, arg(x), arg(on_host))).status, "on the host"));
    CHECK(y == second);
    berth_buffer *none = nullptr;
    CHECK(is_refused(berth_wrap_buffer(runtime.handle, device(), own, BERTH_F32, 100 * n, &none), "bytes"));
    CHECK(is_refused(berth_wrap_buffer(runtime.handle, device(), nullptr, BERTH_F32, n, &none), "null"));
    berth_options options = BERTH_OPTIONS_INIT;
    options.isolate = "1";
    CHECK(is_refused(berth_wrap_buffer(Runtime("", options).handle, device(), own, BERTH_F32, n, &none),
                     "BERTH_ISOLATE"));
  }

  TEST_CASE("shared memory still works after another call has moved the driver to a worker, and after a rescan") {
    const Runtime runtime(device());
    void *const own = OwnCode::allocate(second);
    const auto y = wrapped(runtime, own, n);
    berth_placement placement = BERTH_PLACEMENT_INIT;
    placement.deadline_ms = 60000;
    CHECK(runtime.saxpy(5003, &placement).device == device());
    OK(berth_rescan(runtime.handle));
    CHECK(runtime.run("saxpy", saxpy_args(n, 1, array(first), arg(y))).device == device());
    CHECK(runtime.run("saxpy", saxpy_args(n, 1, arg(wrapped(runtime, OwnCode::allocate(first), n)), arg(y))).device ==
          device());
    CHECK(OwnCode::read(OwnCode::make_queue(), own, n) == plus(second, 2, first));
  }

  TEST_CASE("a device's tensor goes from one runtime to another as the same memory, and outlives the first") {
    DLManagedTensor *tensor = nullptr;
    {
      const Runtime giver("");
      OK(berth_to_dlpack(Buffer(giver, second).handle, device(), nullptr, 0, &tensor));
    }
    CHECK((tensor->dl_tensor.device.device_type == OwnCode::dlpack_type && tensor->dl_tensor.shape[0] == n));
    const Runtime taker("");
    void *const given = tensor->dl_tensor.data, *handle = nullptr;
    const auto y = made(berth_free_buffer, berth_from_dlpack, taker.handle, tensor);
    CHECK(taker.run("saxpy", saxpy_args(n, 1, array(first), arg(y))).device == device());
    OK(berth_share_buffer(y.get(), device(), &handle));
    std::vector<float> seen(n);
    OK(berth_read_buffer(y.get(), 0, n, seen.data()));
    CHECK((handle == given && seen == plus(second, 1, first)));
  }
}
