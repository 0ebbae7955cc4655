#include "expr/functions/kernel.h"
#include "expr/library/library.h"
#include "expr/library/time_format.h"
#include "expr/library/time_units.h"

namespace lakesift {
namespace {

TimeFormat FormatAt(const CallSite& call, size_t i, bool parses) {
  const std::string pattern = call.ConstantText(i);
  return At(*call[i].node, [&] { return TimeFormat(pattern, parses); });
}

// Of the first argument.
Function Written(CallSite& call, const TimeFormat& format) {
  const DataType type = call.NeedTimestamp(0, true);
  const int64_t per_micro = type.unit == TimeUnit::kNano ? 1000 : 1;
  const auto kernel = [format, per_micro, has_zone = !type.timezone.empty()](Frame& frame) {
    const Numbers<int64_t> ticks(frame.arguments[0]);
    std::string text;
    return EachText(frame, [&](size_t row, TextOut& out) {
      text.clear();
      format.Write(FloorDivided(ticks[row], per_micro), FloorRemainder(ticks[row], per_micro),
                   has_zone, text);
      out += text;
    });
  };
  const auto has_years_of_four_digits = [per_micro](std::span<const Bounds> arguments) {
    const auto start_of = [&](int64_t year) {
      return Scalar(Int256(Int128{FirstDayOfMonth(12 * year)} * kMicrosPerDay * per_micro));
    };
    return arguments[0].least >= start_of(1000) && arguments[0].most < start_of(10'000);
  };
  return {{TypeId::kString},
          kernel,
          format.keeps_order() ? Function::OrderTest(has_years_of_four_digits) : nullptr};
}

// The format may come first.
Function Strftime(CallSite& call) {
  if (call.family(1) == Family::kInstant) std::swap(call.arguments()[0], call.arguments()[1]);
  return Written(call, FormatAt(call, 1, false));
}

Function NameOf(CallSite& call) {
  return Written(call, TimeFormat(call.name() == "dayname" ? "%A" : "%B", false));
}

Function Strptime(CallSite& call) {
  call.NeedText(0);
  const TimeFormat format = FormatAt(call, 1, true);
  DataType type =
      format.Has('z') || format.Has('Z') ? InstantType() : MicroType(TypeId::kTimestamp);
  if (format.Has('n')) type.unit = TimeUnit::kNano;
  const auto kernel = [format, tick = static_cast<Int128>(NanosPerTick(type))](Frame& frame) {
    const Texts texts(frame.arguments[0]);
    return TryEachNumber<Int128>(frame, [&](size_t row, Int128& ticks) {
      const std::optional<Int128> nanos = format.Parse(texts[row]);
      ticks = nanos.value_or(0) / tick;
      return nanos.has_value();
    });
  };
  return {type, kernel, nullptr, "did not fit the format"};
}

constexpr LibraryEntry kTimeTextEntries[] = {
    {"strftime", 2, 2, Strftime},
    {"strptime", 2, 2, Strptime},
    {"dayname", 1, 1, NameOf},
    {"monthname", 1, 1, NameOf},
};

}  // namespace

std::span<const LibraryEntry> TimeTextEntries() { return kTimeTextEntries; }

}  // namespace lakesift
