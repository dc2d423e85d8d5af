#include "run/output_set.hpp"

#include "core/host_threads.hpp"
#include "io/output_file.hpp"

#include <skerry/core/arithmetic.hpp>
#include <skerry/core/require.hpp>

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <iomanip>
#include <regex>
#include <sstream>

namespace skerry::workflows {
namespace {

namespace fs = std::filesystem;

std::string partial(const std::string& name) { return io::OutputFile::partial_name(name); }

bool is_file(const std::string& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool is_same_file(const std::string& a, const std::string& b) {
  std::error_code ignored;
  return fs::equivalent(a, b, ignored);
}

/// An output's name in a checkpoint, which still holds when the files have been moved.
std::string key_of(const std::string& name) {
  return fs::path(name).is_absolute() ? "/" + fs::path(name).filename().string() : name;
}

/// Checkpoints of releases that did not say so count as unfinished, and so do foreign files.
bool says_finished(const std::string& checkpoint) {
  try {
    return io::netcdf::Reader(checkpoint).number("finished") == 1;
  } catch (const InputError&) {
    return false;
  }
}

/// From a checkpoint's attribute `outputs`.
std::map<std::string, Written> noted_outputs(const std::string& attribute) {
  std::map<std::string, Written> outputs;
  std::istringstream text(attribute);
  std::string name;
  for (Written written; text >> std::quoted(name) >> written.amount >> written.checksum;)
    outputs[name] = written;
  return outputs;
}

}  // namespace

std::string attribute_of_earlier(const std::string& folder, const std::string& name,
                                 const std::string& attribute) {
  const std::string path = fs::path(folder) / name;
  try {
    return !folder.empty() && is_file(path) ? io::netcdf::Reader(path).text(attribute) : "";
  } catch (const InputError&) {
    return "";
  }
}

bool is_in_folder(const std::string& path, const std::string& folder, const std::string& name) {
  return !folder.empty() && is_same_file(path, fs::path(folder) / name);
}

Written Written::of_nothing(const std::string& meaning) {
  Written written;
  written.add(meaning.data(), static_cast<std::int64_t>(meaning.size()));
  return written;
}

void Written::add(const void* data, std::int64_t bytes) {
  constexpr std::int64_t block = 1 << 17;
  if (bytes <= block) {
    if (bytes > 0) checksum = crc32_z(checksum, static_cast<const Bytef*>(data), bytes);
    return;
  }
  std::vector<uLong> parts(ceil_div(bytes, block));
  for_each_block(bytes, block, [&](std::int64_t first, std::int64_t last) {
    parts[first / block] = crc32_z(0, static_cast<const Bytef*>(data) + first, last - first);
  });
  for (std::int64_t first = 0; first < bytes; first += block)
    checksum = crc32_combine(checksum, parts[first / block], std::min(block, bytes - first));
}

Written Written::with_text(const std::string& path, std::int64_t bytes) const {
  const io::InputFile file(path);
  const std::int64_t found = std::min(bytes, file.size());
  Written longer{amount + found, checksum};
  longer.add(file.map().get(), found);
  return longer;
}

OutputSet::OutputSet(const Session& session, RunFiles files)
    : session_(session),
      files_(std::move(files)),
      own_(files_.outputs.begin(), files_.outputs.end()) {
  session.on_root([&] {
    check();
    if (!files_.restart.empty())
      first_parts_ = noted_outputs(io::netcdf::Reader(files_.restart).text("outputs"));
    for (const auto& output :
         noted_outputs(attribute_of_earlier(files_.folder, files_.checkpoint, "outputs")))
      files_.others.push_back(output.first);
    protect_unfinished_run();
  });
}

std::string OutputSet::path(const std::string& name) const {
  const fs::path whole = fs::path(files_.folder) / name;
  return !name.empty() && (has_folder() || whole.is_absolute()) ? whole.string() : "";
}

void OutputSet::check() const {
  std::vector<std::string> paths = files_.elsewhere;
  for (const std::string& name : files_.outputs) paths.push_back(path(name));
  io::require_distinct(paths, {files_.restart});
  const std::regex series(files_.series);
  for (const std::string& input : files_.inputs) {  // such as a frame that serves as a bed
    const std::string name = fs::path(input).filename();
    if (std::regex_match(name, series)) io::require_distinct({path(name)}, {input});
  }
  paths.push_back(checkpoint_path());
  io::require_distinct(paths, files_.inputs);
  io::make_folder(files_.folder);
  for (const std::string& name : files_.outputs) {
    if (fs::path(name).is_relative()) io::make_folder(fs::path(path(name)).parent_path());
  }
  for (const std::string& output : paths) {
    if (!output.empty()) const io::OutputFile trial(output);
  }
}

std::string OutputSet::claim(const std::string& name) {
  if (own_.insert(name).second && is_file(path(name)))
    io::require_distinct({path(name)}, files_.inputs);
  return path(name);
}

std::optional<OutputSet::FirstPart> OutputSet::find_first_part(
    const std::string& name,
    const std::function<Written(const std::string&, std::int64_t)>& measure) const {
  if (files_.restart.empty() || path(name).empty()) return std::nullopt;
  const auto noted = first_parts_.find(key_of(name));
  const Written wanted = noted != first_parts_.end() ? noted->second : Written{};
  const std::array<std::string, 2> candidates = {partial(path(name)), path(name)};
  for (const std::string& file : candidates) {
    if (wanted.amount <= 0 || !is_file(file)) continue;
    try {
      const Written found = measure(file, wanted.amount);
      if (found.amount == wanted.amount && found.checksum == wanted.checksum)
        return FirstPart{file, wanted.amount};
    } catch (const InputError&) {
      continue;
    }
  }
  for (const std::string& file : candidates) {
    SKERRY_REQUIRE(!is_file(file) || fs::is_empty(file) || !files_.holds_first_part(file),
                   file << ": it cannot be extended, since it is not what the run before "
                        << files_.restart
                        << " wrote, or the outputs have changed; move it away, or continue into "
                           "another --output-dir");
  }
  return std::nullopt;
}

/// The names in the folder that this run or another of its kind may have written, partial ones too.
std::vector<std::string> OutputSet::found_of_kind() const {
  std::set<std::string> names = own_;
  for (const std::string& name : files_.others) {
    const fs::path inner = fs::path(name).lexically_normal();  // a file told it, so it may be wrong
    if (inner.is_relative() && !inner.empty() && *inner.begin() != "..") names.insert(name);
  }
  const std::regex pattern("(" + files_.series + ")(\\.partial)?");
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(files_.folder, ignored)) {
    const std::string name = entry.path().filename();
    if (std::smatch match; std::regex_match(name, match, pattern)) names.insert(match[1]);
  }
  std::vector<std::string> found;
  if (!has_folder()) return found;
  for (const std::string& name : names) {
    if (fs::path(name).is_absolute()) continue;
    const bool has_partial = is_file(partial(path(name)));
    const bool is_link = fs::is_symlink(path(name), ignored);  // whose partial file goes with it
    if (is_file(path(name)) || (is_link && has_partial)) found.push_back(name);
    if (has_partial && !is_link) found.push_back(name + ".partial");
  }
  return found;
}

void OutputSet::protect_unfinished_run() {
  if (!is_file(checkpoint_path()) || is_same_file(checkpoint_path(), files_.restart)) return;
  std::vector<std::string> names = found_of_kind();
  // The last checkpoint is written before the outputs are completed, which may have failed.
  const bool has_partial = std::any_of(names.begin(), names.end(), [&](const std::string& name) {
    return fs::path(name).extension() == ".partial" || is_file(partial(path(name)));
  });
  const bool has_output =
      std::any_of(own_.begin(), own_.end(), [&](const auto& name) { return is_file(path(name)); });
  if (says_finished(checkpoint_path()) && has_output && !has_partial) return;
  if (!files_.restart.empty() &&
      (!files_.holds_first_part || std::any_of(names.begin(), names.end(), [&](const auto& name) {
        return files_.holds_first_part(is_file(path(name)) ? path(name) : partial(path(name)));
      })))
    names.clear();  // this run may extend them
  names.push_back(files_.checkpoint);
  const std::string folder = set_aside(names);
  session_.warn(fmt::format(
      "{} is of a run that may be unfinished, and this one does not continue it; that run's files "
      "are now in {}",
      checkpoint_path(), folder));
}

bool OutputSet::is_in_use(const std::string& file) const {
  const auto is_it = [&](const std::string& other) { return is_same_file(other, file); };
  return is_it(files_.restart) || std::any_of(files_.inputs.begin(), files_.inputs.end(), is_it) ||
         std::any_of(files_.elsewhere.begin(), files_.elsewhere.end(), is_it);
}

/// Returns the new folder, or nothing if no file had to move.
std::string OutputSet::set_aside(const std::vector<std::string>& names) const {
  std::string folder;
  for (const std::string& name : names) {
    if (is_in_use(path(name))) continue;
    std::error_code error;
    for (int number = 1; folder.empty(); ++number) {
      const std::string free = path(fmt::format("earlier-{}", number));
      if (!fs::exists(fs::symlink_status(free, error))) folder = free;
    }
    const fs::path to = fs::path(folder) / name;
    io::make_folder(to.parent_path());
    // A link sends an output to another disk. It stays, and its target gets a name beside itself.
    if (fs::is_symlink(path(name), error) && (own_.count(name) != 0 || name == files_.checkpoint)) {
      const std::string target = fs::path(partial(path(name))).replace_extension();
      std::string kept = target + ".earlier";
      while (is_file(kept) || is_file(partial(kept))) kept += ".earlier";
      if (is_file(target)) fs::rename(target, kept, error);
      if (!error && is_file(partial(target))) fs::rename(partial(target), partial(kept), error);
      if (!error) fs::create_symlink(kept, to, error);
    } else {
      fs::rename(path(name), to, error);
    }
    if (error) throw Error(path(name) + ": cannot move it to " + folder + ": " + error.message());
  }
  return folder;
}

void OutputSet::set_aside_stale(bool has_saved) const {
  std::set<std::string> own;
  for (const std::string& name : own_) own.insert(fs::path(name).lexically_normal());
  std::vector<std::string> stale;
  for (const std::string& name : found_of_kind()) {
    fs::path whole = fs::path(name).lexically_normal();
    if (own.count(whole) == 0 && whole.extension() == ".partial") whole.replace_extension();
    if (own.count(whole) == 0) stale.push_back(name);
  }
  if (!has_saved && is_file(checkpoint_path())) stale.push_back(files_.checkpoint);
  if (const std::string folder = set_aside(stale); !folder.empty())
    session_.say("Moved     what is left of an earlier run to " + folder);
}

std::string OutputSet::keep_partial() {
  std::ostringstream text;
  for (const auto& [name, output] : growing_) {
    const Written written = output->keep_partial();
    text << std::quoted(key_of(name)) << ' ' << written.amount << ' ' << written.checksum << '\n';
  }
  return text.str();
}

BackgroundWork OutputSet::sync_partial() const {
  constexpr std::size_t most_threads = 4;
  BackgroundWork work;
  for (std::size_t thread = 0; thread < std::min(most_threads, growing_.size()); ++thread) {
    work.add([this, thread] {
      for (std::size_t k = thread; k < growing_.size(); k += most_threads)
        io::sync_file(partial(path(growing_[k].first)));
    });
  }
  return work;
}

void OutputSet::commit(bool has_saved) {
  for (const auto& [name, output] : growing_) output->commit();
  std::error_code ignored;
  for (const std::string& name : own_) {  // of the run that this one completes
    const std::string left = partial(path(name));
    if (!path(name).empty() && is_file(left) && own_.count(name + ".partial") == 0 &&
        !is_in_use(left))
      fs::remove(left, ignored);
  }
  set_aside_stale(has_saved);
}

}  // namespace skerry::workflows
