#include "lib/os/name_watch.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <cstring>

#include "lib/os/files.h"

namespace cushim::os {
namespace {

constexpr unsigned kAddedOrRemoved = IN_CREATE | IN_DELETE | IN_MOVE;

}  // namespace

NameWatch::NameWatch(const Words& dirs) : events_(Own(inotify_init1(IN_NONBLOCK | IN_CLOEXEC))) {
  for (const std::string& dir : dirs) Add(dir, kAddedOrRemoved);
}

void NameWatch::CountWritesIn(const std::string& dir) {
  Add(dir, IN_OPEN | IN_CLOSE_WRITE | IN_MOVED_TO);
}

void NameWatch::Add(const std::string& dir, unsigned mask) {
  const int watch = inotify_add_watch(events_.get(), dir.c_str(), mask | IN_MASK_ADD | IN_ONLYDIR);
  if (watch < 0) is_complete_ = false;
  watches_.insert(watch);
  stamps_[dir] = Stamp(dir);
}

std::optional<NameWatch::Events> NameWatch::Stop() {
  for (const int watch : watches_) inotify_rm_watch(events_.get(), watch);
  Events events;
  std::set<std::string> opened;
  char buffer[8192];
  for (ssize_t size = 0; (size = read(events_.get(), buffer, sizeof buffer)) > 0;) {
    for (const char* at = buffer; at < buffer + size;) {
      inotify_event event = {};
      std::memcpy(&event, at, sizeof event);
      const char* name = at + sizeof event;
      at = name + event.len;
      if ((event.mask & IN_Q_OVERFLOW) != 0) is_complete_ = false;
      if ((event.mask & kAddedOrRemoved) != 0) events.added_or_removed.insert(name);
      // clang renames its temporary file to the object's name, and only then closes it. That is one
      // write, so a close counts only for a file that was opened under the same name.
      if ((event.mask & IN_OPEN) != 0) opened.insert(name);
      const bool is_rewritten = (event.mask & IN_CLOSE_WRITE) != 0 && opened.contains(name);
      if (is_rewritten || (event.mask & IN_MOVED_TO) != 0) events.written.insert(name);
    }
  }
  // If a watch could not be set or events were lost, the directories' stamps must show no change.
  if (is_complete_) return events;
  for (const auto& [dir, stamp] : stamps_) {
    if (Stamp(dir) != stamp) return std::nullopt;
  }
  return events;
}

}  // namespace cushim::os
