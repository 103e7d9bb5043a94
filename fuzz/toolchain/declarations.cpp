#include "fuzz/toolchain/declarations.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <unordered_map>

namespace wavefuzz {
namespace {

using Role = Declaration::Role;
using std::string_view;

bool in_word(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '$' || c >= 0x80; }

bool is_one_of(string_view word, std::initializer_list<string_view> words) {
  return std::ranges::count(words, word) > 0;
}

/// Past the first `last` from `from` on that no backslash escapes, or at the line's end if that comes first.
size_t skip_to(string_view text, size_t from, char last) {
  for (size_t i = from; i < text.size(); ++i) {
    if (text[i] == '\n') return i;
    if (text[i] == last) return i + 1;
    if (text[i] == '\\') i += text.substr(i).starts_with("\\\r\n") ? 2 : 1;
  }
  return text.size();
}

size_t skip_past(string_view text, size_t from, string_view end) {
  const size_t found = text.find(end, from);
  return found == string_view::npos ? text.size() : found + end.size();
}

/// The length of the comment, directive, literal, word or other character that `text` starts with.
size_t piece_length(string_view text) {
  if (text[0] == '#') {
    size_t length = 1;
    while (length < text.size() && text[length] != '\n')
      length += text[length] == '#' ? 1 : piece_length(text.substr(length));
    return length;
  }
  if (text.starts_with("\\\n") || text.starts_with("\\\r\n")) return text.find('\n') + 1;
  if (text.starts_with("//")) return skip_to(text, 2, '\n');
  if (text.starts_with("/*")) return skip_past(text, 2, "*/");
  if (text[0] == '"' || text[0] == '\'') return skip_to(text, 1, text[0]);
  const bool is_number = std::isdigit(static_cast<unsigned char>(text[0])) != 0;
  size_t length = 0;
  while (length < text.size() && (in_word(text[length]) || (is_number && text[length] == '\''))) ++length;
  if (text.substr(length).starts_with('"') && is_one_of(text.substr(0, length), {"R", "u8R", "uR", "UR", "LR"})) {
    const size_t open = std::min(text.find('(', length), text.size());
    return skip_past(text, open, ")" + std::string(text.substr(length + 1, open - length - 1)) + '"');
  }
  return std::max<size_t>(length, 1);
}

/// Calls `visit` with each piece that is neither space nor a comment, and with how many lines ended before it.
template <class Visit>
void scan(string_view text, Visit visit) {
  for (int lines = 0; !text.empty();) {
    const string_view piece = text.substr(0, piece_length(text));
    if (std::isspace(static_cast<unsigned char>(piece[0])) == 0 && !piece.starts_with("//") && !piece.starts_with("/*"))
      visit(piece, lines);
    lines += static_cast<int>(std::ranges::count(piece, '\n'));
    text.remove_prefix(piece.size());
  }
}

/// A line marker's file name has C's escapes, with octal for bytes that do not print.
std::string unescape(string_view text) {
  std::string name;
  for (size_t i = 0; i < text.size(); ++i) {
    const string_view digits = text.substr(i + 1, 3);
    uint8_t byte = 0;
    if (text[i] != '\\' || digits.empty()) {
      name += text[i];
    } else if (std::from_chars(digits.begin(), digits.end(), byte, 8).ec == std::errc()) {
      name += static_cast<char>(byte);
      i += digits.size();
    } else {
      name += text[++i];
    }
  }
  return name;
}

struct Token {
  string_view text;
  const std::string* file = nullptr;
  int line = 0;

  [[nodiscard]] bool shares_line(const Token& other) const { return file == other.file && line == other.line; }
};

class Outliner {
 public:
  explicit Outliner(string_view preprocessed) {
    // Its ends stop every search.
    tokens_.emplace_back();
    scan(preprocessed, [&](string_view piece, int lines) {
      if (piece[0] == '#') {
        follow_marker(piece, lines);
      } else if (file_ != nullptr) {
        tokens_.push_back({piece, file_, lines + line_offset_});
      } else if (in_word(piece[0])) {
        ++bearers_[piece];
      }
    });
    tokens_.emplace_back();
  }

  Outline run() && {
    for (size_t i = 1; !text(i).empty();) {
      size_t open = i;
      if (text(i) == "namespace" || (text(i) == "inline" && text(i + 1) == "namespace")) {
        while (!is_one_of(text(open), {"{", ";", ""})) ++open;
      } else if (text(i) == "extern" && text(i + 1).starts_with('"')) {
        open = i + 2;
      }
      i = text(open) == "{" ? open + 1 : is_one_of(text(i), {"}", ";"}) ? i + 1 : read_declaration(i, 0);
    }
    for (Declaration& declaration : outline_.declarations) {
      if (declaration.role == Role::kDevice && bearers_[declaration.name] != 1) declaration.role = Role::kPinned;
    }
    return std::move(outline_);
  }

 private:
  static constexpr int kDeepestClass = 8;

  /// What precedes a declaration's body.
  struct Head {
    size_t end = 0;
    string_view name;
    bool is_class = false;
    bool is_function = false;
    Role role = Role::kHost;
  };

  [[nodiscard]] string_view text(size_t i) const { return i < tokens_.size() ? tokens_[i].text : ""; }

  /// `# LINE "FILE" FLAGS`. Flag 3 marks a system header, but GCC also sets it inside the use of one's macro.
  void follow_marker(string_view marker, int lines) {
    const size_t open = marker.find('"');
    const size_t close = marker.rfind('"');
    int line = 0;
    if (!marker.starts_with("# ") || open == close) return;
    if (std::from_chars(marker.begin() + 2, marker.end(), line).ec != std::errc() || line < 0) return;
    line_offset_ = std::min(line, 1 << 30) - lines - 1;
    const std::string name = unescape(marker.substr(open + 1, close - open - 1));
    const bool is_users = marker.find('3', close) == string_view::npos && !name.starts_with('<');
    const auto known = is_users ? outline_.files.insert(name).first : outline_.files.find(name);
    file_ = known != outline_.files.end() ? &*known : nullptr;
  }

  /// Past the token, and if it is an opening bracket, past its match.
  [[nodiscard]] size_t step(size_t i) const {
    int depth = 0;
    do {
      depth += is_one_of(text(i), {"(", "[", "{"}) ? 1 : is_one_of(text(i), {")", "]", "}"}) ? -1 : 0;
    } while (!text(++i).empty() && depth > 0);
    return std::min(i, tokens_.size() - 1);
  }

  [[nodiscard]] bool mentions(size_t first, size_t end, std::initializer_list<string_view> words) const {
    return std::any_of(&tokens_[first], &tokens_[end],
                       [&](const Token& token) { return is_one_of(token.text, words); });
  }

  [[nodiscard]] Head read_head(size_t first) const {
    Head head;
    bool for_device = false;
    bool specializes = false;
    bool is_value = false;
    int angles = 0;
    size_t i = first;
    for (; !is_one_of(text(i), {"{", "}", ";", ""}); i = step(i)) {
      const string_view word = text(i);
      const string_view before = text(i - 1);
      if (before == "__attribute__") for_device |= mentions(i, step(i), {"device", "global"});
      if (head.is_function || is_value) continue;
      if (word == "operator") {
        head = {.name = word, .is_function = true};
      } else if (word == "<" || word == ">") {
        specializes |= word == "<" && angles == 0 && head.is_class && before == head.name;
        angles = std::max(angles + (word == "<" ? 1 : -1), 0);
      } else if (angles == 0) {
        for_device |= is_one_of(word, {"constexpr", "consteval"});
        is_value = word == "=";
        head.is_class |= is_one_of(before, {"struct", "class", "union", "enum"});
        if (word == "(" && !is_one_of(before, {"__attribute__", "alignas", "decltype", "requires"})) {
          head = {.name = before, .is_function = true};
          specializes = before == ">";
        } else if (head.is_class && head.name.empty() && in_word(word[0]) && text(i + 1) != "(") {
          head.name = word;
        }
      }
    }
    head.end = i;
    const bool is_template = text(first) == "template" && text(first + 1) == "<";
    if (head.is_function && for_device && (is_template || text(first) != "template"))
      head.role = specializes ? Role::kPinned : Role::kDevice;
    const bool is_variable_template =
        is_template && !head.is_function && !head.is_class && !mentions(first, i, {"using"});
    if ((head.is_class && specializes) || is_variable_template || text(first) == "static_assert")
      head.role = Role::kPinned;
    return head;
  }

  /// Returns where the next one starts.
  size_t read_declaration(size_t first, int depth) {
    const Head head = read_head(first);
    size_t end = head.end;
    if (head.is_class && text(end) == "{" && depth < kDeepestClass) {
      for (size_t i = end + 1; !is_one_of(text(i), {"}", ""});) {
        const bool is_label = is_one_of(text(i), {"public", "protected", "private"});
        i = is_label ? i + 2 : read_declaration(i, depth + 1);
      }
    }
    while (!is_one_of(text(end), {"}", ""})) {
      const string_view passed = text(end);
      end = step(end);
      // Braces may also be those of a member's initializer.
      if (passed == ";" || (passed == "{" && head.is_function && !is_one_of(text(end), {";", ",", "{"}))) break;
    }
    if (head.is_function) ++bearers_[head.name];
    if (depth == 0 || head.is_function) add(first, end, head, depth == 0);
    return end;
  }

  /// Neighbours in a namespace that share a line, as those from one macro do, become one.
  void add(size_t first, size_t end, const Head& head, bool in_namespace) {
    const Token& last = tokens_[end - 1];
    Declaration found{*tokens_[first].file, tokens_[first].line, last.line, std::string(head.name), "", head.role};
    // What shares a line with others is more than its head says.
    for (size_t i = first; i < head.end && unfinished_.end != first; ++i) (found.head += text(i)) += ' ';
    if (mentions(first, end, {"wavefuzz"})) found.role = Role::kTarget;
    if (in_namespace) {
      if (unfinished_.end == first) {
        const Declaration& earlier = unfinished_.declaration;
        found.first_line = earlier.first_line;
        const Role role = std::max(found.role, earlier.role);
        found.role = role == Role::kDevice ? Role::kPinned : role;
        first = unfinished_.first;
      }
      if (last.shares_line(tokens_[end])) unfinished_ = {first, end, found};
    }
    if (last.file == tokens_[first].file && !last.shares_line(tokens_[end]) &&
        !tokens_[first].shares_line(tokens_[first - 1])) {
      outline_.declarations.push_back(std::move(found));
    }
  }

  Outline outline_;
  std::vector<Token> tokens_;
  /// How many functions have each name. Any word of a system header counts as one.
  std::unordered_map<string_view, int> bearers_;
  const std::string* file_ = nullptr;  // Null in a system header.
  int line_offset_ = 0;
  struct {
    size_t first = 0;
    size_t end = 0;
    Declaration declaration;
  } unfinished_;
};

}  // namespace

Outline outline(string_view preprocessed) { return Outliner(preprocessed).run(); }

std::string without(string_view source, std::span<const Declaration> declarations) {
  std::set<int> lines_out;
  for (const Declaration& declaration : declarations) {
    for (int line = declaration.first_line; line <= declaration.last_line; ++line) lines_out.insert(line);
  }
  std::string result(source);
  int parentheses = 0;
  int last_line = 0;
  scan(source, [&](string_view piece, int lines) {
    // All that a macro makes counts as being on its first line, so a declaration may reach further than it seems to.
    if (piece[0] == '#' || (!lines_out.contains(lines + 1) && parentheses <= 0 && lines + 1 != last_line)) return;
    last_line = lines + 1;
    parentheses += piece == "(" ? 1 : piece == ")" ? -1 : 0;
    const auto start = result.begin() + (piece.data() - source.data());
    std::replace_if(start, start + std::ssize(piece), [](char c) { return c != '\n'; }, ' ');
  });
  return result;
}

}  // namespace wavefuzz
