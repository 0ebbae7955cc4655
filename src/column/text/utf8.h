#pragma once

#include <string>
#include <string_view>

#include "column/column.h"

namespace lakesift {

bool IsAscii(std::string_view text);
bool IsUtf8(std::string_view text);

// Throws unless every value of a string column, which is plain and not coded, is UTF-8.
void CheckUtf8(const Column& strings);

enum class LetterCase : uint8_t { kLower, kUpper };

// Maps each character by Unicode's simple case rules. Invalid bytes pass through.
void AppendInCase(std::string_view text, LetterCase wanted, std::string& out);

// The same for a plain string column.
Column InCase(const Column& strings, LetterCase wanted);

// A character is a byte that continues none, and those that continue it.
size_t CountCharacters(std::string_view text);
// The size of the first `count` characters, or of all.
size_t SizeOfCharacters(std::string_view text, uint64_t count);

}  // namespace lakesift
