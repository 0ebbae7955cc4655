#include "lakesift/split.h"

#include "lakesift/scan.h"
#include "scan/split_json.h"

namespace lakesift {

Split::Split(SplitPlan&& plan) : plan_(std::make_shared<const SplitPlan>(std::move(plan))) {}

const std::string& Split::file() const { return plan_->path; }

Statistics Split::statistics() const { return plan_->size; }

Scan Split::Read(const SplitOptions& options) const {
  ScanOptions scan = plan_->query->scan;
  if (options.on_corrupt) scan.on_corrupt = *options.on_corrupt;
  scan.on_progress = options.on_progress;
  return Scan(MakePlan(*plan_, std::move(scan), options.storage));
}

std::string Split::ToJson() const { return lakesift::ToJson(*plan_); }

Split Split::FromJson(std::string_view json) { return Split(SplitFromJson(json)); }

}  // namespace lakesift
