#include "io/cloud/object_store.h"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "base/fail.h"
#include "base/runtime/tasks.h"
#include "base/text.h"
#include "column/text/parse_value.h"

namespace lakesift {
namespace {

// A listing that has more than this many pages is wide.
constexpr size_t kPagesInTurn = 2;

// Where the keys after those of `seen` might be cut into ranges of about that
// size and more. They are taken to count on in the characters that they have used so far.
std::vector<std::string> GuessBounds(std::span<const Entry> seen, size_t fixed) {
  constexpr size_t kMostAtOnePlace = 15;
  const std::string& first = std::min_element(seen.begin(), seen.end())->path;
  const std::string& last = std::max_element(seen.begin(), seen.end())->path;
  const size_t varied = std::ranges::mismatch(first, last).in2 - last.begin();
  if (varied < fixed || varied >= std::min(first.size(), last.size())) return {};
  std::set<char> alphabet = {'0', '1', '2', '3', '4', '5', '6', '7', '8', '9'};
  for (const Entry& entry : seen) {
    for (const char c : entry.path.substr(varied, 2)) {
      if (c > '9' && c <= 'z' && IsNameCharacter(c)) alphabet.insert(c);
    }
  }
  std::vector<std::string> bounds;
  const auto count_on = [&](size_t place, size_t stride) {
    const std::string later(alphabet.upper_bound(last[place]), alphabet.end());
    stride = std::max(stride, later.size() / kMostAtOnePlace + 1);
    for (size_t i = stride - 1; i < later.size(); i += stride)
      bounds.push_back(last.substr(0, place) + later[i]);
  };
  if (alphabet.contains(last[varied]))
    count_on(varied, std::distance(alphabet.upper_bound(first[varied]),
                                   alphabet.upper_bound(last[varied])));
  for (size_t place = varied; place-- > fixed;) {
    if (!alphabet.contains(last[place])) continue;
    count_on(place, 1);
    break;
  }
  return bounds;
}

void InParallel(size_t count, const std::function<void(size_t)>& list) {
  RunAsTask(0, kRemoteJobs, [&] { ParallelFor(count, list); });
}

}  // namespace

Location Location::Of(const std::string& path, std::string_view allowed) {
  const size_t bucket = path.find("://") + 3;
  const size_t end = std::min(path.find('/', bucket), path.size());
  Location location{path.substr(0, end) + "/", path.substr(bucket, end - bucket),
                    path.substr(std::min(end + 1, path.size()))};
  if (location.bucket.empty() || http::PercentEncoded(location.bucket, allowed) != location.bucket)
    Fail(ErrorKind::kInvalidArgument, "the bucket's name is not valid");
  return location;
}

bool ObjectStore::AddPages(PageRequest& request, std::vector<Entry>& entries,
                           const EnoughEntries& is_enough) {
  for (;;) {
    Page page = ListPage(request);
    std::ranges::move(page.entries, std::back_inserter(entries));
    if (page.next_token.empty()) return true;
    if (page.next_token == request.token)
      Fail(ErrorKind::kIo, "the listing is incomplete, and the server does not say how to go on");
    request.token = std::move(page.next_token);
    if (is_enough && is_enough(entries)) return false;
  }
}

std::vector<Entry> ObjectStore::Children(const std::string& folder) {
  return SomeChildren(folder, "", nullptr);
}

std::vector<Entry> ObjectStore::SomeChildren(const std::string& folder, const std::string& after,
                                             const EnoughEntries& is_enough) {
  return ListInRanges({folder, after.empty() ? "" : folder + after, true}, is_enough);
}

std::vector<Entry> ObjectStore::Descendants(const std::string& prefix) {
  if (can_start_after()) return ListInRanges({prefix}, nullptr);
  PageRequest request{prefix};
  std::vector<Entry> entries;
  if (AddPages(request, entries, [](const std::vector<Entry>&) { return true; })) return entries;
  const auto is_deeper = [&](const Entry& entry) {
    return entry.path.find('/', prefix.size()) != std::string::npos;
  };
  if (std::ranges::any_of(entries, is_deeper)) return ListByFolders(prefix);
  AddPages(request, entries, nullptr);
  return entries;
}

std::vector<Entry> ObjectStore::ListByFolders(const std::string& prefix) {
  std::vector<Entry> children = Children(prefix);
  std::vector<std::vector<Entry>> parts(children.size());
  InParallel(children.size(), [&](size_t i) {
    parts[i] = children[i].is_folder() ? Descendants(children[i].path) : std::vector{children[i]};
  });
  std::vector<Entry> files;
  for (std::vector<Entry>& part : parts) std::ranges::move(part, std::back_inserter(files));
  return files;
}

std::vector<Entry> ObjectStore::ListInRanges(PageRequest request, const EnoughEntries& is_enough) {
  Stretch listed = ListRange(request, "", is_enough);
  std::vector<Entry> entries = std::move(listed.entries);
  if (!listed.reaches_end && !(is_enough && is_enough(entries)))
    AddPages(request, entries, nullptr);
  std::erase_if(entries, [&](const Entry& entry) { return entry.path <= request.after; });
  std::ranges::sort(entries, {}, &Entry::path);
  const auto is_same = [](const Entry& a, const Entry& b) { return a.path == b.path; };
  entries.erase(std::unique(entries.begin(), entries.end(), is_same), entries.end());
  return entries;
}

ObjectStore::Stretch ObjectStore::ListRange(PageRequest& request, const std::string& last,
                                            const EnoughEntries& is_enough) {
  const auto is_beyond = [&](const Entry& entry) { return !last.empty() && entry.path > last; };
  std::vector<std::string> bounds;
  size_t pages = 0;
  size_t looked_at = 0;
  const auto has_stop = [&](const std::vector<Entry>& found) {
    const std::span<const Entry> fresh = std::span(found).subspan(looked_at);
    if (std::ranges::any_of(fresh, is_beyond) || (is_enough && is_enough(found))) return true;
    if (++pages % kPagesInTurn != 0 || fresh.empty()) return false;
    looked_at = found.size();
    // A server that ignores `after` would list everything for each range.
    if (!can_start_after() || found[0].path < request.after) return false;
    bounds = GuessBounds(fresh, request.prefix.size());
    std::erase_if(bounds, [&](const std::string& bound) { return !last.empty() && bound >= last; });
    return !bounds.empty();
  };
  Stretch whole;
  whole.reaches_end = AddPages(request, whole.entries, has_stop);
  if (bounds.empty()) return whole;

  bounds.push_back(last);
  std::vector<Stretch> parts(bounds.size());
  InParallel(bounds.size(), [&](size_t i) {
    // The first range goes on by its token.
    PageRequest own =
        i == 0 ? request : PageRequest{request.prefix, bounds[i - 1], request.stops_at_folders};
    parts[i] = ListRange(own, bounds[i], nullptr);
  });
  // Not all servers list in the order of bytes, so only an entry that two parts share proves that
  // nothing lies between them.
  std::unordered_set<std::string> known;
  const auto is_known = [&](const Entry& entry) { return known.contains(entry.path); };
  for (size_t i = 0; i < parts.size() && !whole.reaches_end; ++i) {
    if (i > 0 && std::ranges::none_of(parts[i].entries, is_known)) continue;
    for (Entry& entry : parts[i].entries) {
      if (known.insert(entry.path).second) whole.entries.push_back(std::move(entry));
    }
    whole.reaches_end = parts[i].reaches_end;
  }
  return whole;
}

bool IsFolderMarker(const Entry& object) {
  return object.is_folder() || object.path.ends_with("_$folder$");
}

std::optional<int64_t> MillisIn(std::string_view text) {
  const std::optional<Int128> nanos = ParseInstant(text);
  return nanos ? std::optional(static_cast<int64_t>(*nanos / 1'000'000)) : std::nullopt;
}

pugi::xml_node AskForXml(http::Resource& resource, const char* root, pugi::xml_document& document) {
  // Even a success can carry an error, or half of a document.
  const auto check = [&](const std::string& body) -> std::optional<std::string> {
    if (document.load_buffer(body.data(), body.size()) && document.child(root)) return std::nullopt;
    return "the listing is not valid XML of the expected kind";
  };
  Ask(resource, {check});
  return document.child(root);
}

std::string WordIn(std::string_view text) {
  return text.size() < 64 && http::PercentEncoded(text) == text &&
                 text.find('.') == std::string_view::npos
             ? std::string(text)
             : "";
}

http::Url ParseEndpoint(const std::string& endpoint) {
  const bool has_scheme = endpoint.find("://") != std::string::npos;
  const http::Url given =
      WithPlace([] { return "the endpoint"; },
                [&] { return http::Url::Parse((has_scheme ? "" : "https://") + endpoint); });
  return {given.scheme, given.host, given.path.substr(0, given.path.find_last_not_of('/') + 1)};
}

}  // namespace lakesift
