#include "fuzz/sim/decode/assembly_parser.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>

#include "fuzz/sim/exec/program.h"

namespace wavefuzz::sim {
namespace {

/// Splits at commas and spaces that are outside brackets. Assemblers take operands with or without commas.
std::vector<llvm::StringRef> split_words(llvm::StringRef line) {
  std::vector<llvm::StringRef> words;
  while (!(line = line.ltrim(", \t\r")).empty()) {
    int depth = 0;
    const llvm::StringRef word = line.take_until([&](char c) {
      depth += static_cast<int>(c == '[' || c == '(') - static_cast<int>(c == ']' || c == ')');
      return depth <= 0 && llvm::StringRef(", \t\r").contains(c);
    });
    words.push_back(word);
    line = line.drop_front(word.size());
  }
  return words;
}

bool unwrap(llvm::StringRef& word, llvm::StringRef open, llvm::StringRef close) {
  if (word.size() < open.size() + close.size() || !word.starts_with(open) || !word.ends_with(close)) return false;
  word = word.drop_front(open.size()).drop_back(close.size());
  return true;
}

AssemblyOperand parse_operand(llvm::StringRef word) {
  AssemblyOperand operand;
  if (int64_t whole = 0; !word.getAsInteger(0, whole)) return {whole};
  if (double real = 0; word.contains('.') && !word.getAsDouble(real)) return {real};
  operand.negated = word.consume_front("-") || unwrap(word, "neg(", ")");
  operand.absolute = unwrap(word, "|", "|") || unwrap(word, "abs(", ")");
  llvm::StringRef reference = word;
  if (uint32_t index = 0; (unwrap(reference, "${", "}") || reference.consume_front("$")) &&
                          !reference.split(':').first.getAsInteger(10, index)) {
    operand.value = AssemblyOperand::Reference{index};
  } else {
    operand.value = word.str();
  }
  return operand;
}

bool is_flag(llvm::StringRef word) {
  return llvm::is_contained({"glc", "slc", "dlc", "sc0", "sc1", "nt", "offen", "idxen", "lds", "gds", "clamp"}, word);
}

AssemblyStatement parse_statement(const std::vector<llvm::StringRef>& words) {
  llvm::StringRef mnemonic = words[0];
  if (!llvm::all_of(mnemonic, [](char c) { return llvm::isAlnum(c) || c == '_'; })) {
    throw Unsupported("the label or directive " + mnemonic.str() + " in inline assembly");
  }
  for (const char* encoding : {"_e32", "_e64", "_dpp", "_sdwa"}) mnemonic.consume_back(encoding);
  AssemblyStatement statement{mnemonic.str(), {}, {}};
  for (const llvm::StringRef word : llvm::drop_begin(words)) {
    auto [name, values] = word.split(':');
    if (!is_flag(word) && (values.empty() || name.contains('$') || name.contains('['))) {
      statement.operands.push_back(parse_operand(word));
      continue;
    }
    unwrap(values, "[", "]");
    std::vector<int64_t>& numbers = statement.modifiers[name.str()];
    for (const llvm::StringRef number : split_words(values)) {
      static constexpr std::array<llvm::StringRef, 8> kParts{"byte_0", "byte_1", "byte_2", "byte_3",
                                                             "word_0", "word_1", "dword",  "unused_pad"};
      const auto* part = llvm::find(kParts, number);
      numbers.push_back(part - kParts.begin());
      if (part == kParts.end() && number.getAsInteger(0, numbers.back()))
        throw Unsupported("the modifier " + word.str() + " in inline assembly");
    }
  }
  return statement;
}

}  // namespace

std::vector<AssemblyStatement> parse_assembly(std::string_view text) {
  const std::string lower = llvm::StringRef(text).lower();
  std::vector<AssemblyStatement> statements;
  for (const llvm::StringRef line : llvm::split(lower, '\n')) {
    const std::vector<llvm::StringRef> words = split_words(line.split(';').first.split("//").first);
    if (!words.empty()) statements.push_back(parse_statement(words));
  }
  return statements;
}

}  // namespace wavefuzz::sim
