#include "lib/admission/ledger.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/os/writing.h"
#include "lib/state/directories.h"
#include "lib/util/path.h"
#include "lib/util/status.h"

namespace cushim {

// The file's name has a version, which must change with this layout.
struct Ledger::Row {
  Job job;
  int64_t pool = 0;
  int64_t written = 0;  // By SteadyMicroseconds.
  int64_t process = 0;
};

namespace {

constexpr absl::string_view kLedgerName = "jobs-1";

// The peaks of jobs that have ended serve to guess those of new files. So no row is reused until
// this many are free.
constexpr size_t kRowsOfEndedJobs = 64;

constexpr int64_t kSuspendedAfterUs = 5'000'000;
// A launcher does not write while it makes a key, so it may be silent for longer then.
constexpr int64_t kLongestPreprocessingUs = 60'000'000;

// Byte 0 stands for the whole table, and byte N + 1 for row N.
struct flock LockOn(size_t byte, int16_t type) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = static_cast<off_t>(byte), .l_len = 1};
}

bool TryLock(const os::Descriptor& file, size_t byte) {
  struct flock lock = LockOn(byte, F_WRLCK);
  return fcntl(file.get(), F_OFD_SETLK, &lock) == 0;
}

bool IsLocked(const os::Descriptor& file, size_t byte) {
  struct flock lock = LockOn(byte, F_WRLCK);
  return fcntl(file.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

bool HasEnded(const Job& job) {
  return job.state == Job::State::kUnused || job.state == Job::State::kDone;
}

int CoresOf(const Job& job) {
  if (job.state == Job::State::kRunning) return job.threads;
  return 1;
}

}  // namespace

int64_t SteadyMicroseconds() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::microseconds>(now).count();
}

// The table is in /tmp if possible, because a home directory may serve many machines, and TMPDIR
// may differ from one build to the next.
absl::StatusOr<Ledger> Ledger::Open(int64_t pool, const os::Environment& env) {
  const std::string name = "cushim-jobs-" + os::UserId();
  std::string dir = JoinPath("/tmp", name);
  if (!MakeCacheRoot(dir).ok()) {
    dir = JoinPath(env.TemporaryDirectory(), name);
    RETURN_IF_ERROR(MakeCacheRoot(dir));
  }
  const std::string path = JoinPath(dir, kLedgerName);
  os::Descriptor file =
      os::Own(open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  if (!file.valid()) return os::ErrnoAbout(path);
  return Ledger(std::move(file), pool);
}

absl::Status Ledger::Lock() {
  const int64_t deadline = SteadyMicroseconds() + kSuspendedAfterUs;
  while (!TryLock(file_, 0)) {
    if (errno != EAGAIN || SteadyMicroseconds() > deadline)
      return os::ErrnoAbout("the table of jobs");
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
  return absl::OkStatus();
}

void Ledger::Unlock() {
  struct flock lock = LockOn(0, F_UNLCK);
  fcntl(file_.get(), F_OFD_SETLK, &lock);
}

std::vector<Ledger::Row> Ledger::ReadRows() const {
  std::vector<Row> rows(std::max<off_t>(lseek(file_.get(), 0, SEEK_END), 0) / sizeof(Row));
  const ssize_t size = pread(file_.get(), rows.data(), rows.size() * sizeof(Row), 0);
  rows.resize(std::max<ssize_t>(size, 0) / sizeof(Row));
  return rows;
}

Ledger::Others Ledger::ReadOthers() {
  const std::vector<Row> rows = ReadRows();
  const int64_t now = SteadyMicroseconds();
  Others others;
  for (size_t i = 0; i < rows.size(); ++i) {
    const Job& job = rows[i].job;
    if (i == row_ || job.state == Job::State::kUnused) continue;
    if (!HasEnded(job)) {
      const bool preprocesses = job.state == Job::State::kPreprocessing;
      const int64_t patience = preprocesses ? kLongestPreprocessingUs : kSuspendedAfterUs;
      if (now - rows[i].written > patience || !IsLocked(file_, i + 1)) continue;
      others.busy_cores += CoresOf(job);
    }
    if (rows[i].pool == pool_) others.jobs.push_back(job);
  }
  return others;
}

// Takes the free row that was written longest ago, or a new one while too few are free.
absl::Status Ledger::TakeRow() {
  const std::vector<Row> rows = ReadRows();
  const int64_t now = SteadyMicroseconds();
  std::vector<size_t> free;
  for (size_t i = 0; i < rows.size(); ++i) {
    const bool is_silent = std::abs(now - rows[i].written) > kLongestPreprocessingUs;
    if (HasEnded(rows[i].job) || is_silent) free.push_back(i);
  }
  if (free.size() < kRowsOfEndedJobs) free.clear();
  absl::c_sort(free, [&](size_t a, size_t b) { return rows[a].written < rows[b].written; });
  free.push_back(rows.size());
  for (const size_t row : free) {
    if (!TryLock(file_, row + 1)) continue;
    row_ = row;
    return absl::OkStatus();
  }
  return os::ErrnoAbout("the table of jobs");
}

absl::Status Ledger::Write(const Job& job) {
  if (!row_) RETURN_IF_ERROR(TakeRow());
  const Row row = {job, pool_, SteadyMicroseconds(), getpid()};
  const auto offset = static_cast<off_t>(row_.value_or(0) * sizeof row);
  if (pwrite(file_.get(), &row, sizeof row, offset) != sizeof row)
    return os::ErrnoAbout("the table of jobs");
  return absl::OkStatus();
}

bool Ledger::IsBelowRunningJob() const {
  const std::vector<Row> rows = ReadRows();
  for (const os::Ancestor& ancestor : os::Ancestors(16)) {
    // Only an ancestor that is cushim counts. A row may come from another PID namespace, where its
    // launcher can have the id of any process in this one.
    if (!os::SameFile(absl::StrCat("/proc/", ancestor.process, "/exe"), "/proc/self/exe")) continue;
    for (size_t i = 0; i < rows.size(); ++i) {
      const bool is_its_job = rows[i].process == ancestor.process;
      if (is_its_job && rows[i].job.state == Job::State::kRunning && IsLocked(file_, i + 1))
        return true;
    }
  }
  return false;
}

}  // namespace cushim
