#include "base/fail.h"
#include "python/bindings.h"
#include "python/calls.h"

namespace lakesift::python {
namespace {

// Runs Python code for a worker. Its exception becomes an Error, which can say where it happened.
template <typename Work>
auto Calling(const char* what, const Work& work) {
  const InPython call;
  try {
    return work();
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    Fail(error.matches(PyExc_FileNotFoundError) ? ErrorKind::kNotFound : ErrorKind::kIo,
         "{} failed: {}: {}", what, nb::type_name(error.type()).c_str(),
         nb::str(error.value()).c_str());
  }
}

class PythonFileSystem final : public FileSystem {
 public:
  explicit PythonFileSystem(nb::object adapter) : adapter_(Share(std::move(adapter))) {}

  std::optional<FileInfo> Stat(const std::string& path) override {
    return Calling(kName, [&] {
      const nb::object info = adapter_->attr("stat")(FromPath(path));
      return info.is_none() ? std::nullopt : std::optional(InfoFrom(info));
    });
  }

  std::vector<FileInfo> List(const std::string& folder) override {
    return Calling(kName, [&] {
      std::vector<FileInfo> children;
      for (const nb::handle info : adapter_->attr("list")(FromPath(folder)))
        children.push_back(InfoFrom(info));
      return children;
    });
  }

  void Read(const std::string& path, uint64_t offset, std::span<uint8_t> out) override {
    Calling(kName, [&] {
      const BorrowedBytes bytes(adapter_->attr("read")(FromPath(path), offset, out.size()));
      if (bytes.span().size() != out.size())
        Fail(ErrorKind::kIo, "{} gave {} of {} bytes; the file may have changed", kName,
             bytes.span().size(), out.size());
      std::copy_n(bytes.span().data(), out.size(), out.data());
    });
  }

 private:
  static constexpr const char* kName = "the file system";

  static FileInfo InfoFrom(nb::handle info) {
    return {ToPath(info[0]), nb::cast<bool>(info[1]), nb::cast<uint64_t>(info[2]),
            nb::cast<std::string>(info[3])};
  }

  std::shared_ptr<const nb::object> adapter_;
};

Credentials CredentialsFrom(nb::handle given) {
  Credentials credentials{nb::cast<std::string>(given[0]), nb::cast<std::string>(given[1]),
                          nb::cast<std::string>(given[2])};
  if (!given[3].is_none())
    credentials.expiry = std::chrono::system_clock::from_time_t(nb::cast<int64_t>(given[3]));
  return credentials;
}

}  // namespace

std::shared_ptr<FileSystem> AdaptFileSystem(nb::object adapter) {
  return std::make_shared<PythonFileSystem>(std::move(adapter));
}

std::function<Credentials()> CallForCredentials(nb::callable callback) {
  return [shared = Share(std::move(callback))] {
    return Calling("the credentials callback", [&] { return CredentialsFrom((*shared)()); });
  };
}

std::optional<Credentials> FindCloudCredentials(const char* cloud, const std::string& profile) {
  return Calling("finding credentials", [&] {
    const nb::object found = nb::module_::import_("lakesift._clouds").attr("find")(cloud, profile);
    return found.is_none() ? std::nullopt : std::optional(CredentialsFrom(found));
  });
}

}  // namespace lakesift::python
