// Rows of your own as a table. Here they are computed; lakesift filters and sorts them.

#include <lakesift/lakesift.h>

#include <algorithm>
#include <iostream>
#include <memory>

namespace {

constexpr int64_t kRows = 100'000;
constexpr int64_t kBatchRows = 4096;

// The length of the Collatz sequence that starts at `n`.
int64_t Steps(int64_t n) {
  int64_t steps = 0;
  for (; n > 1; ++steps) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
  return steps;
}

// What an ArrowArray owns. An Arrow library, such as nanoarrow, would spare writing this.
struct Node {
  std::vector<int64_t> values;
  std::vector<ArrowArray> children;
  std::vector<ArrowArray*> child_pointers;
  const void* buffers[2] = {nullptr, nullptr};
};

// An int64 array of `values`; or, without any, a struct of `children`.
ArrowArray MakeArray(int64_t length, std::vector<int64_t> values,
                     std::vector<ArrowArray> children) {
  auto* node = new Node{std::move(values), std::move(children), {}};
  for (ArrowArray& child : node->children) node->child_pointers.push_back(&child);
  node->buffers[1] = node->values.data();
  ArrowArray array{};
  array.length = length;
  array.n_buffers = node->values.empty() ? 1 : 2;
  array.buffers = node->buffers;
  array.n_children = std::ssize(node->children);
  array.children = node->child_pointers.data();
  array.private_data = node;
  array.release = [](ArrowArray* self) {
    const std::unique_ptr<Node> owned(static_cast<Node*>(self->private_data));
    for (ArrowArray& child : owned->children) {
      if (child.release != nullptr) child.release(&child);
    }
    self->release = nullptr;
  };
  return array;
}

// One run's stream. It computes only the columns that the run needs.
struct Run {
  static Run& Of(ArrowArrayStream* stream) { return *static_cast<Run*>(stream->private_data); }

  ArrowArray Next() {
    const int64_t rows = std::min(kBatchRows, kRows - done);
    if (rows == 0) return {};
    std::vector<ArrowArray> columns;
    for (const lakesift::Field& field : schema.fields) {
      std::vector<int64_t> values;
      for (int64_t n = done + 1; n <= done + rows; ++n)
        values.push_back(field.name == "n" ? n : Steps(n));
      columns.push_back(MakeArray(rows, std::move(values), {}));
    }
    done += rows;
    return MakeArray(rows, {}, std::move(columns));
  }

  lakesift::Schema schema;
  int64_t done = 0;
};

class Collatz final : public lakesift::Source {
 public:
  std::string name() const override { return "collatz"; }
  lakesift::Schema schema() const override {
    return lakesift::ParseSchema("n BIGINT, steps BIGINT");
  }
  lakesift::Statistics statistics() const override { return {.rows = kRows, .exact = true}; }

  void Open(const lakesift::SourceRequest& request, ArrowArrayStream* out) override {
    auto run = std::make_unique<Run>();
    for (const std::string& column : request.columns)
      run->schema.fields.push_back({column, {lakesift::TypeId::kInt64}});
    out->private_data = run.release();
    out->get_schema = [](ArrowArrayStream* self, ArrowSchema* schema) {
      Run::Of(self).schema.Export(schema);
      return 0;
    };
    out->get_next = [](ArrowArrayStream* self, ArrowArray* batch) {
      *batch = Run::Of(self).Next();
      return 0;
    };
    out->get_last_error = [](ArrowArrayStream*) -> const char* { return nullptr; };
    out->release = [](ArrowArrayStream* self) {
      delete &Run::Of(self);
      self->release = nullptr;
    };
  }
};

}  // namespace

int main() try {
  const lakesift::Table table = lakesift::Table::FromSource(std::make_shared<Collatz>());
  std::cout << table.Scan({.where = "n > 99990", .rows_only = true}).Count() << " rows\n";
  table.Scan({.order_by = "steps DESC", .limit = 1})
      .Print(lakesift::TextFormat::kCsv, [](std::string_view text) { std::cout << text; });
} catch (const lakesift::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
