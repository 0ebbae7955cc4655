#include "source/database/reading.h"

#include <algorithm>
#include <deque>

#include "column/scalar.h"

namespace lakesift::database {
namespace {

// A server has few connections to give, and they soon fill a network link.
constexpr size_t kMostConnections = 8;
constexpr uint64_t kMostRangeBytes = uint64_t{32} << 20;

class ResultBlock final : public Block {
 public:
  ResultBlock(std::shared_ptr<const Fetch> fetch, RowBatch batch, uint64_t first_row)
      : fetch_(std::move(fetch)), batch_(std::move(batch)), first_row_(first_row) {}

  RowRange rows() const override { return {first_row_, first_row_ + batch_.rows}; }
  std::vector<Column> Convert(const ConvertRequest& request,
                              std::vector<Fault>& faults) const override {
    return fetch_->Convert(batch_, request, faults);
  }

 private:
  std::shared_ptr<const Fetch> fetch_;
  RowBatch batch_;
  uint64_t first_row_;
};

// Each connection is a *lane*, which takes the next range and queues its batches. A lane that is
// ahead waits once its queue is full; the oldest range's lane then has something to hand on.
class Lanes : public std::enable_shared_from_this<Lanes> {
 public:
  Lanes(RelationPtr relation, std::shared_ptr<const Fetch> fetch, std::optional<SplitRange> split,
        Appetite appetite)
      : relation_(std::move(relation)),
        fetch_(std::move(fetch)),
        split_(std::move(split)),
        appetite_(appetite),
        queued_bytes_(appetite.connections) {}

  void Start() {
    crew_->Start([self = shared_from_this()] { self->Lead(); });
  }
  void Stop() { crew_->Stop(); }

  // Nothing at the end.
  std::optional<RowBatch> Next() {
    crew_->Await([&] {
      for (; !open_.empty() && open_[0].is_complete && open_[0].batches.empty(); ++done_)
        open_.pop_front();
      return done_ == count_ || (!open_.empty() && !open_[0].batches.empty());
    });
    std::optional<RowBatch> batch;
    crew_->Change([&] {
      if (open_.empty()) return;
      batch = std::move(open_[0].batches.front());
      open_[0].batches.pop_front();
      queued_bytes_[open_[0].lane] -= batch->ByteSize();
      progress_ = static_cast<double>(done_) / static_cast<double>(count_);
    });
    return batch;
  }
  double progress() const { return progress_; }

 private:
  struct OpenRange {
    size_t lane = 0;
    std::deque<RowBatch> batches{};
    bool is_complete = false;
  };

  void Lead() {
    const std::shared_ptr<adbc::Connection> connection = relation_->Connect(*crew_);
    Appetite appetite = appetite_;
    if (split_ || appetite.connections == 1 || !fetch_->select().order.empty())
      appetite.range_bytes = UINT64_MAX;
    plan_ = relation_->Plan(*connection, fetch_->select(), appetite);
    if (split_ && !split_->storage_version.empty() &&
        relation_->StorageVersion(*connection) != split_->storage_version)
      Fail(ErrorKind::kIo, "the table was rewritten after the split was cut; cut it again");
    crew_->Change([&] { count_ = plan_.division.size(); });
    if (plan_.division.size() > 1) {
      const Relation::Join join = relation_->Pin(*connection, *crew_);
      for (size_t lane = 1; lane < std::min(appetite.connections, plan_.division.size()); ++lane)
        crew_->Start([self = shared_from_this(), join, lane] { self->Follow(join, lane); });
    }
    Work(*connection, 0);
  }

  void Follow(const Relation::Join& join, size_t lane) {
    std::shared_ptr<adbc::Connection> connection;
    try {
      connection = relation_->Connect(*crew_);
      if (!join(*connection)) return;
    } catch (const Error&) {
      return;  // The server is full, or the leader has finished. The other lanes read it all.
    }
    Work(*connection, lane);
  }

  void Work(adbc::Connection& connection, size_t lane) try {
    for (;;) {
      adbc::Crew::Lock lock = crew_->WaitToGoOn([] { return true; });
      const size_t index = done_ + open_.size();
      if (index == count_) return;
      OpenRange& own = open_.emplace_back(OpenRange{lane});
      lock.unlock();
      relation_->Read(connection, fetch_->select(),
                      split_ ? split_->range : plan_.division.RangeAt(index), plan_,
                      [&](RowBatch batch) { Queue(std::move(batch), own); });
      crew_->Change([&] { own.is_complete = true; });
    }
  } catch (...) {
    connection.Cancel();  // A server that is not sending would not notice that it is closed.
    throw;
  }

  void Queue(RowBatch batch, OpenRange& range) {
    if (batch.rows > 0 && fetch_->select().values.empty())
      batch = {static_cast<size_t>(WholeAt(batch.columns[0], 0).ToInt64())};
    uint64_t& queued = queued_bytes_[range.lane];
    crew_->Change([&] {
      if (batch.rows == 0) return;
      queued += batch.ByteSize();
      range.batches.push_back(std::move(batch));
    });
    crew_->WaitToGoOn([&] { return queued < 2 * appetite_.range_bytes; });
  }

  const std::shared_ptr<adbc::Crew> crew_ = std::make_shared<adbc::Crew>();
  const RelationPtr relation_;
  const std::shared_ptr<const Fetch> fetch_;
  const std::optional<SplitRange> split_;
  const Appetite appetite_;
  ReadPlan plan_;  // It is set before a second lane starts.
  double progress_ = 0;

  // Under the crew's lock.
  size_t count_ = SIZE_MAX;
  size_t done_ = 0;
  std::deque<OpenRange> open_;
  std::vector<uint64_t> queued_bytes_;  // By lane.
};

class ResultStream final : public BlockStream {
 public:
  ResultStream(std::shared_ptr<Lanes> lanes, std::shared_ptr<const Fetch> fetch, Counters& counters)
      : lanes_(std::move(lanes)), fetch_(std::move(fetch)), counters_(counters) {
    lanes_->Start();
  }
  ResultStream(const ResultStream&) = delete;
  ResultStream& operator=(const ResultStream&) = delete;
  ~ResultStream() override { lanes_->Stop(); }

  std::unique_ptr<Block> Next() override {
    std::optional<RowBatch> batch = lanes_->Next();
    if (!batch) return nullptr;
    counters_.Add(&Metrics::bytes_read, batch->ByteSize());
    const uint64_t first_row = std::exchange(rows_, rows_ + batch->rows);
    return std::make_unique<ResultBlock>(fetch_, std::move(*batch), first_row);
  }
  double progress() const override { return lanes_->progress(); }

 private:
  std::shared_ptr<Lanes> lanes_;
  std::shared_ptr<const Fetch> fetch_;
  Counters& counters_;
  uint64_t rows_ = 0;
};

}  // namespace

std::unique_ptr<BlockStream> StartReading(RelationPtr relation, std::shared_ptr<const Fetch> fetch,
                                          std::optional<SplitRange> split,
                                          const BlockRequest& request) {
  // The lanes outlive the job that starts them. Their queues get an eighth of the limit.
  const BudgetScope scope(ShareOfCurrentBudget());
  const uint64_t limit = MemoryBudget::Current()->limit();
  const size_t connections = std::min(request.connections, kMostConnections);
  const Appetite appetite{connections, request.block_bytes,
                          std::clamp<uint64_t>(limit / 16 / connections, 1, kMostRangeBytes),
                          limit};
  auto lanes = std::make_shared<Lanes>(std::move(relation), fetch, std::move(split), appetite);
  return std::make_unique<ResultStream>(std::move(lanes), std::move(fetch), request.counters);
}

}  // namespace lakesift::database
