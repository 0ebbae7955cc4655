#pragma once

#include <pugixml.hpp>

#include "io/http/document.h"
#include "io/remote_store.h"

namespace lakesift {

// A path such as s3://bucket/key. Keys are taken as they are written: nothing in them is an escape.
struct Location {
  // Besides letters, digits and "-._~", the bucket's name may have the characters in `allowed`.
  static Location Of(const std::string& path, std::string_view allowed = "");

  std::string root;  // The path without its key.
  std::string bucket;
  std::string key;
};

struct PageRequest {
  std::string prefix;  // These two are whole paths.
  std::string after{};
  bool stops_at_folders = false;
  std::string token{};  // From the page before.
};

struct Page {
  std::vector<Entry> entries{};
  std::string next_token{};  // Empty on the last page.
};

// A store that lists its keys by prefix, a page at a time. Wide listings go in parallel.
class ObjectStore : public RemoteStore {
 public:
  std::vector<Entry> Children(const std::string& folder) final;
  std::vector<Entry> SomeChildren(const std::string& folder, const std::string& after,
                                  const EnoughEntries& is_enough) final;
  std::vector<Entry> Descendants(const std::string& prefix) final;

 protected:
  // It leaves out the objects that only stand for folders, and may ignore `after`.
  virtual Page ListPage(const PageRequest& request) = 0;
  virtual bool can_start_after() const { return true; }

 private:
  // Returns false if `is_enough` ended it early. `request` then goes on from there.
  bool AddPages(PageRequest& request, std::vector<Entry>& entries, const EnoughEntries& is_enough);
  // Entries that follow each other without a gap, in whatever order the server lists.
  struct Stretch {
    std::vector<Entry> entries{};
    bool reaches_end = false;
  };

  std::vector<Entry> ListInRanges(PageRequest request, const EnoughEntries& is_enough);
  // Goes a little beyond `last`, unless that is empty, or less far if its parts do not meet.
  // `request` is left where its own pages ended.
  Stretch ListRange(PageRequest& request, const std::string& last, const EnoughEntries& is_enough);
  std::vector<Entry> ListByFolders(const std::string& prefix);
};

// Tools leave empty objects that stand for folders.
bool IsFolderMarker(const Entry& object);

// Of a time in ISO 8601.
std::optional<int64_t> MillisIn(std::string_view text);

// Returns the element `root` of the answer, which it parses into `document`.
pugi::xml_node AskForXml(http::Resource& resource, const char* root, pugi::xml_document& document);

// Only a plain word from a server reaches a host name or a message. Empty for anything else.
std::string WordIn(std::string_view text);

// With https:// unless it has a scheme, and without a slash at its end.
http::Url ParseEndpoint(const std::string& endpoint);

}  // namespace lakesift
