#pragma once

// Checkpoints are classic NetCDF files. The docs of each workflow describe what its own hold.

#include "io/netcdf/writer.hpp"
#include "run/background.hpp"
#include "run/session.hpp"

#include <deque>
#include <map>

namespace skerry::workflows {

/// What must not change between the parts of a run, by name. Both are single lines.
using RunParameters = std::map<std::string, std::string>;

/// Lists what a file is to hold, and then fetches and writes one variable at a time. `read` returns
/// a vector of the variable's type, or a reference to one, and is not called before write(). What
/// it refers to must stay as it is until that returns.
class CheckpointWriter {
 public:
  io::netcdf::Attributes texts;  ///< global, as are the numbers; those of rank 0 count
  io::netcdf::Numbers numbers;

  /// For CheckpointReader::require_parameters().
  void set_parameters(const RunParameters& parameters);

  /// A variable that rank 0 has whole; other ranks need not add it. With a `slot`, this is only
  /// that index of its first dimension, and the other slots are added likewise.
  template <class Read>
  void add(const io::netcdf::Definition& variable, Read read, std::optional<int> slot = {}) {
    define(variable);
    whole_.push_back([=](const Session&, File& file) { put_aside(file, variable, slot, read); });
  }

  /// The same, joined from the partitions of all ranks, which must add these in the same order.
  template <class Read>
  void add_partitioned(const io::netcdf::Definition& variable, Read read,
                       std::optional<int> slot = {}) {
    define(variable);
    partitioned_.push_back([=](const Session& session, File& file) {
      if (session.ranks().size() == 1) return put_aside(file, variable, slot, read);
      if (slot) {
        const auto all = session.ranks().gather(read());
        return session.on_root([&] { put(*file.writer, variable, slot, 0, all); });
      }
      std::int64_t first = 0;
      session.ranks().for_each_share(read(), [&](int, const auto& part) {
        first += put(*file.writer, variable, {}, first, part);
      });
    });
  }

  /// The file is whole and on the disk, and rank 0 has waited for `before`, when it gets its name.
  /// Collective.
  void write(const Session& session, const std::string& path,
             const BackgroundWork& before = {}) const;

 private:
  struct File {
    std::optional<io::netcdf::Writer> writer;
    BackgroundWork writes;
    std::deque<std::shared_future<void>> unfinished;

    /// Lets a few run at once, which bounds the memory that they hold.
    void start(std::function<void()> write);
  };

  /// Writes many values on another thread, while the next are fetched.
  template <class Read>
  static void put_aside(File& file, const io::netcdf::Definition& variable, std::optional<int> slot,
                        const Read& read) {
    struct Fetched {
      decltype(read()) values;
    };
    const auto fetched = std::make_shared<Fetched>(Fetched{read()});
    const auto write = [&file, variable, slot, fetched] {
      put(*file.writer, variable, slot, 0, fetched->values);
    };
    fetched->values.size() > 1 << 16 ? file.start(write) : write();
  }

  void define(const io::netcdf::Definition& variable);

  /// Returns how many indices of the first dimension that has filled.
  template <class T>
  static std::int64_t put(io::netcdf::Writer& file, const io::netcdf::Definition& variable,
                          std::optional<int> slot, std::int64_t first,
                          const std::vector<T>& values) {
    if (values.empty()) return 0;
    auto count = static_cast<std::int64_t>(values.size());
    for (std::size_t d = 1; d < variable.dimensions.size(); ++d)
      count /= variable.dimensions[d].length;
    file.write(variable.name, slot ? *slot : first, count, values.data());
    return count;
  }

  std::vector<io::netcdf::Definition> variables_;
  std::vector<std::function<void(const Session&, File&)>> whole_, partitioned_;
};

/// Everything here throws InputError, naming the file.
class CheckpointReader {
 public:
  /// The file must be of this format, in this version or an earlier one.
  CheckpointReader(const std::string& path, const io::netcdf::StoredFormat& format);

  const io::netcdf::Reader& file() const { return file_; }
  const std::string& path() const { return file_.path(); }

  // Global attributes, which must be there and within the bounds.
  double number(const std::string& name, double lowest = 0, double highest = 1e300) const {
    return stored_number(file_, name, lowest, highest);
  }
  std::int64_t count(const std::string& name, double highest = 0x1p62) const {
    return static_cast<std::int64_t>(number(name, 0, highest));
  }

  /// All of a variable; empty if the file has none of that name.
  std::vector<double> list(const std::string& name) const;

  /// Those `rows`, in rising order, of a variable ([slot,] row[, column]) whose values must be
  /// finite. It has no third dimension if `columns` is 0.
  std::vector<double> rows(const std::string& name, std::optional<int> slot,
                           const std::vector<std::int64_t>& rows, std::int64_t columns = 0) const;

  /// Refuses, or with `allow_changes` warns of, those that the file has with another value.
  void require_parameters(const Session& session, const RunParameters& parameters,
                          bool allow_changes) const;

 private:
  io::netcdf::Reader file_;
};

}  // namespace skerry::workflows
