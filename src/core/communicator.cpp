#include <skerry/core/communicator.hpp>

#include "core/config.hpp"
#include "core/start_up.hpp"

#include <skerry/core/error.hpp>

#if SKERRY_ENABLE_MPI
#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif
#endif

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <new>
#include <optional>
#include <string_view>
#include <thread>

namespace skerry {

#if SKERRY_ENABLE_MPI

namespace {

std::optional<bool> environment_switch(const std::string& name) {
  const char* const text = std::getenv(name.c_str());
  const std::string value = text != nullptr ? text : "";
  if (value.empty()) return {};
  if (value != "0" && value != "1") throw InputError(name + " must be 0 or 1, not '" + value + "'");
  return value == "1";
}

/// The standard has no such query, so each MPI has its own.
bool is_mpi_gpu_aware() {
  [[maybe_unused]] constexpr bool is_hip = std::string_view(SKERRY_GPU_BACKEND) == "HIP";
#ifdef MPIX_CUDA_AWARE_SUPPORT  // Open MPI
  if (!is_hip) return MPIX_Query_cuda_support() != 0;
#endif
#ifdef MPIX_ROCM_AWARE_SUPPORT
  if (is_hip) return MPIX_Query_rocm_support() != 0;
#endif
  int is_aware = 0;
#ifdef MPIX_GPU_SUPPORT_CUDA  // MPICH and those made from it
  MPIX_GPU_query_support(is_hip ? MPIX_GPU_SUPPORT_HIP : MPIX_GPU_SUPPORT_CUDA, &is_aware);
#endif
  return is_aware != 0;
}

}  // namespace

struct Communicator::Handle {
  MPI_Comm comm = MPI_COMM_NULL;
  bool stops_mpi = false;
  std::shared_ptr<const Handle> parent;  // keeps MPI running

  Handle() = default;
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    int has_stopped = 0;
    MPI_Finalized(&has_stopped);
    if (has_stopped != 0) return;
    if (comm != MPI_COMM_NULL) MPI_Comm_free(&comm);
    if (stops_mpi) MPI_Finalize();
  }
};

Communicator::Communicator(std::shared_ptr<const Handle> handle) : handle_(std::move(handle)) {
  MPI_Comm_rank(handle_->comm, &rank_);
  MPI_Comm_size(handle_->comm, &size_);
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(handle_->comm, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node);
  MPI_Comm_rank(node, &node_rank_);
  MPI_Comm_size(node, &node_size_);
  MPI_Comm_free(&node);
}

Communicator Communicator::world() {
  int running = 0;
  MPI_Initialized(&running);
  // Starting MPI without a launcher would only add its start-up time to every command.
  if (running == 0 && !launcher().is_present) return {};
  auto handle = std::make_shared<Handle>();
  if (running == 0) {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    handle->stops_mpi = true;
  }
  MPI_Comm_dup(MPI_COMM_WORLD, &handle->comm);
  Communicator all(handle);
  if (all.size() == 1 && launcher().has_several_ranks) {
    throw Error(
        "several tasks were launched, but MPI does not connect them, so each would do all the work "
        "and write the same files; use this MPI's own mpirun, or srun --mpi=pmix");
  }
  return all;
}

Communicator Communicator::of(int fortran_handle) {
  auto handle = std::make_shared<Handle>();
  MPI_Comm_dup(MPI_Comm_f2c(fortran_handle), &handle->comm);
  return Communicator(handle);
}

Communicator Communicator::first_ranks(int count) const {
  if (size_ == 1) return {};
  auto handle = std::make_shared<Handle>();
  handle->parent = handle_;
  MPI_Comm_split(handle_->comm, rank_ < count ? 0 : MPI_UNDEFINED, rank_, &handle->comm);
  return rank_ < count ? Communicator(handle) : Communicator();
}

bool Communicator::takes_gpu_memory(bool is_pooled) const {
  if (size_ == 1) return false;
  static const std::optional<bool> chosen = environment_switch("SKERRY_GPU_AWARE_MPI");
  static const bool is_aware = is_mpi_gpu_aware();
  // Ranks that share a GPU take turns on it, and a copy between them waits for a turn.
  static const auto gpus = static_cast<int>(survey_gpus().gpus.size());
  return chosen.value_or(is_aware && !is_pooled && node_size_ <= gpus);
}

void Communicator::barrier() const {
  if (size_ > 1) MPI_Barrier(handle_->comm);
}

void Communicator::idle_barrier() const {
  if (size_ == 1) return;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(handle_->comm, &request);
  // Naps grow with the wait, so that they lengthen a short one by little.
  const auto start = std::chrono::steady_clock::now();
  for (int done = 0; done == 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE)) {
    const std::chrono::nanoseconds waited = std::chrono::steady_clock::now() - start;
    std::this_thread::sleep_for(
        std::min<std::chrono::nanoseconds>(waited / 16, std::chrono::milliseconds(2)));
  }
}

std::vector<std::string> Communicator::gather_all(const std::string& bytes) const {
  if (size_ == 1) return {bytes};
  const int length = static_cast<int>(bytes.size());
  std::vector<int> lengths(size_);
  MPI_Allgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, handle_->comm);
  std::vector<int> starts(size_ + 1);
  for (int rank = 0; rank < size_; ++rank) starts[rank + 1] = starts[rank] + lengths[rank];
  std::string all(starts.back(), '\0');
  MPI_Allgatherv(bytes.data(), length, MPI_BYTE, all.data(), lengths.data(), starts.data(),
                 MPI_BYTE, handle_->comm);
  std::vector<std::string> result(size_);
  for (int rank = 0; rank < size_; ++rank) result[rank] = all.substr(starts[rank], lengths[rank]);
  return result;
}

std::vector<std::int64_t> Communicator::all_to_all(const std::vector<std::int64_t>& values) const {
  std::vector<std::int64_t> result = values;
  if (size_ > 1)
    MPI_Alltoall(values.data(), 1, MPI_INT64_T, result.data(), 1, MPI_INT64_T, handle_->comm);
  return result;
}

std::function<void()> Communicator::start(const std::vector<Message>& sends,
                                          const std::vector<Message>& receives) const {
  constexpr std::int64_t most_bytes = 1 << 30;  // MPI counts in int
  std::vector<MPI_Request> requests;
  const auto post = [&](const std::vector<Message>& messages, const auto& call) {
    for (const Message& message : messages) {
      for (std::int64_t done = 0; done < message.bytes; done += most_bytes) {
        call(static_cast<char*>(message.data) + done,
             static_cast<int>(std::min(most_bytes, message.bytes - done)), MPI_BYTE, message.rank,
             0, handle_->comm, &requests.emplace_back());
      }
    }
  };
  post(receives, MPI_Irecv);
  post(sends, MPI_Isend);
  return [requests]() mutable {
    if (!requests.empty())
      MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  };
}

void Communicator::abort(int status) const {
  if (size_ > 1) MPI_Abort(handle_->comm, status);
  std::_Exit(status);
}

#else

Communicator Communicator::world() {
  if (launcher().has_several_ranks) {
    throw Error("this build has no MPI; run it alone, or configure with -DSKERRY_ENABLE_MPI=ON");
  }
  return {};
}

Communicator Communicator::of(int /*fortran_handle*/) {
  throw Error("this build has no MPI; configure with -DSKERRY_ENABLE_MPI=ON");
}

// A group of one, so these have nobody to wait for or to reach.
// NOLINTBEGIN(readability-convert-member-functions-to-static)
Communicator Communicator::first_ranks(int /*count*/) const { return {}; }
bool Communicator::takes_gpu_memory(bool /*is_pooled*/) const { return false; }
void Communicator::barrier() const {}
void Communicator::idle_barrier() const {}
std::vector<std::string> Communicator::gather_all(const std::string& bytes) const {
  return {bytes};
}
std::vector<std::int64_t> Communicator::all_to_all(const std::vector<std::int64_t>& values) const {
  return values;
}
std::function<void()> Communicator::start(const std::vector<Message>& sends,
                                          const std::vector<Message>& receives) const {
  if (!sends.empty() || !receives.empty()) throw Error("there is no other rank");
  return [] {};
}
void Communicator::abort(int status) const { std::_Exit(status); }
// NOLINTEND(readability-convert-member-functions-to-static)

#endif

std::int64_t Communicator::sum(std::int64_t value) const {
  std::int64_t total = 0;
  for (const auto& other : gather_all(std::vector{value})) total += other[0];
  return total;
}

std::int64_t Communicator::min(std::int64_t value) const {
  for (const auto& other : gather_all(std::vector{value})) value = std::min(value, other[0]);
  return value;
}

Processor processor_share(Backend backend, const Communicator& ranks) {
  Processor processor = describe(backend);
  const auto ids = ranks.gather_all(processor.id);
  processor.free_bytes /= std::count(ids.begin(), ids.end(), processor.id);
  return processor;
}

void Communicator::together(const std::function<void()>& work) const {
  if (size_ == 1) return work();
  constexpr char bad_input = 'i';
  constexpr char failure = 'f';
  std::string outcome;
  try {
    work();
  } catch (const InputError& error) {
    outcome = bad_input + std::string(error.what());
  } catch (const std::exception& error) {
    outcome = failure + ("rank " + std::to_string(rank_) + ": " + error.what());
  }
  for (const std::string& other : gather_all(outcome)) {
    if (other.empty()) continue;
    if (other[0] == bad_input) throw Shared<InputError>(other.substr(1));
    throw Shared<Error>(other.substr(1));
  }
}

}  // namespace skerry
