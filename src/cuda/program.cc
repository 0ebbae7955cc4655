#include "cuda/program.h"

#include "column/type_traits.h"
#include "cuda/routes.h"
#include "expr/functions/test_form.h"

namespace lakesift::cuda {
namespace {

using Kind = Predicate::Kind;

// Whether the stored values of two types compare as what they stand for does.
bool HaveOneUnit(const DataType& a, const DataType& b) {
  const Family family = FamilyOf(a);
  return family == FamilyOf(b) && a.scale == b.scale &&
         (!IsTemporal(family) || NanosPerTick(a) == NanosPerTick(b));
}

void SetComparison(CompareOp op, Step& step) {
  step.kind = Step::Kind::kCompare;
  switch (op) {
    case CompareOp::kNotEqual: step.negated = !step.negated; [[fallthrough]];
    case CompareOp::kEqual: step.orders = kEqual; break;
    case CompareOp::kLess: step.orders = kLess; break;
    case CompareOp::kLessEqual: step.orders = kLess | kEqual; break;
    case CompareOp::kGreater: step.orders = kGreater; break;
    case CompareOp::kGreaterEqual: step.orders = kGreater | kEqual; break;
  }
}

Cells SendStrings(Queue& queue, std::span<const Scalar> constants) {
  std::vector<uint8_t> text;
  for (const Scalar& constant : constants) {
    const auto& bytes = std::get<std::string>(constant);
    text.insert(text.end(), bytes.begin(), bytes.end());
  }
  ByteSpan rest = queue.Send(text);
  std::vector<ByteSpan> strings;
  for (const Scalar& constant : constants) {
    strings.push_back(rest.Slice(0, std::get<std::string>(constant).size()));
    rest = rest.From(strings.back().size);
  }
  return {queue.Send(strings).As<uint8_t>(), {}, sizeof(ByteSpan), CellKind::kString};
}

}  // namespace

Cells SendConstants(Queue& queue, const DataType& type, std::span<const Scalar> constants) {
  if (FamilyOf(type) == Family::kBytes) return SendStrings(queue, constants);
  if (FamilyOf(type) == Family::kFloat) {
    // The end of a range need not be a value of a narrower type.
    std::vector<double> reals;
    for (const Scalar& constant : constants) reals.push_back(std::get<double>(constant));
    return {queue.Send(reals).As<uint8_t>(), {}, sizeof(double), CellKind::kFloat};
  }
  Cells cells = CellsFor(type);
  std::vector<uint8_t> bytes;
  for (const Scalar& constant : constants) {
    const auto whole = std::get<Int256>(constant).ToLittleEndian();
    bytes.insert(bytes.end(), whole.begin(), whole.begin() + cells.width);
  }
  cells.bytes = queue.Send(bytes);
  return cells;
}

Program::Program(const HybridPlan& plan, const Predicate& predicate) : plan_(plan) {
  Add(predicate, 0);
}

// `pending` results wait on the stack beneath that of `predicate`.
void Program::Add(const Predicate& predicate, size_t pending) {
  if (pending >= kMostPendingSteps) return Refuse("it nests too deeply");
  const bool is_and = predicate.kind == Kind::kAnd;
  if (!is_and && predicate.kind != Kind::kOr) return AddLeaf(predicate);
  if (predicate.children.empty())
    steps_.push_back({{is_and ? Step::Kind::kTrue : Step::Kind::kFalse}});
  for (size_t i = 0; i < predicate.children.size(); ++i) {
    Add(*predicate.children[i], i == 0 ? pending : pending + 1);
    if (i > 0) steps_.push_back({{is_and ? Step::Kind::kAnd : Step::Kind::kOr}});
  }
}

void Program::AddLeaf(const Predicate& leaf) {
  Unlinked& added =
      steps_.emplace_back(Unlinked{{Step::Kind::kIsNull, leaf.negated}, leaf.left.get()});
  // This refuses list_contains too, as a list is nested.
  RequireColumn(*leaf.left);
  if (leaf.kind == Kind::kTest) AddTest(*leaf.test, added);
  if (leaf.kind != Kind::kCompare) return;
  RequireColumn(*leaf.right);
  added.right = leaf.right.get();
  SetComparison(leaf.op, added.step);
  if (!HaveOneUnit(leaf.left->type, leaf.right->type)) {
    Refuse(fmt::format("it compares {} with {}", leaf.left->type.ToString(),
                       leaf.right->type.ToString()));
  }
}

void Program::AddTest(const ValueTest& test, Unlinked& leaf) {
  std::optional<TestForm> form = FormOf(test);
  if (!form) return Refuse("it has a regular expression, or a pattern with '_'");
  leaf.constants = std::move(form->constants);
  leaf.step.orders = form->kind == TestForm::Kind::kClosedRange ? kLess | kEqual : kLess;
  switch (form->kind) {
    case TestForm::Kind::kClosedRange:
    case TestForm::Kind::kOpenRange: leaf.step.kind = Step::Kind::kRange; break;
    case TestForm::Kind::kMember: leaf.step.kind = Step::Kind::kMember; break;
    case TestForm::Kind::kNan: leaf.step.kind = Step::Kind::kIsNan; break;
    case TestForm::Kind::kPieces: leaf.step.kind = Step::Kind::kPieces; break;
  }
}

void Program::RequireColumn(const Term& term) {
  switch (term.kind) {
    case Term::Kind::kColumn: break;
    case Term::Kind::kTruth: return Refuse("it uses a condition as a value");
    default:
      return Refuse(term.name == "lower"  ? "it changes or ignores case"
                    : term.name == "cast" ? "it has a cast"
                                          : "it computes a value");
  }
  if (const std::string_view why = WhyNotDecoded(plan_, term.slot); !why.empty())
    Refuse(fmt::format("column {}: {}", plan_.columns[term.slot].field.name, why));
}

void Program::Refuse(std::string reason) {
  if (refusal_.empty()) refusal_ = std::move(reason);
}

std::vector<Step> Program::Link(Queue& queue,
                                const std::function<Cells(size_t slot)>& column_in) const {
  std::vector<Step> linked;
  for (const Unlinked& unlinked : steps_) {
    Step& step = linked.emplace_back(unlinked.step);
    if (unlinked.left == nullptr) continue;
    step.left = column_in(unlinked.left->slot);
    step.right = unlinked.right != nullptr
                     ? column_in(unlinked.right->slot)
                     : SendConstants(queue, unlinked.left->type, unlinked.constants);
  }
  return linked;
}

}  // namespace lakesift::cuda
