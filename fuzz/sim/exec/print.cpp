// Device printf. The compiler hands over the format, then the arguments, in pieces; the last piece prints.
#include <fmt/printf.h>

#include <fmt/args.h>

#include "fuzz/sim/exec/lanes.h"
#include "fuzz/sim/exec/transfer.h"

namespace wavefuzz::sim {
namespace {

using Pieces = std::vector<std::variant<uint64_t, std::string>>;

void print(const Pieces& pieces) {
  const auto* format = std::get_if<std::string>(pieces.data());
  if (format == nullptr) return;
  // Numbers arrive as bare bits, and only the format says what they are.
  fmt::dynamic_format_arg_store<fmt::printf_context> arguments;
  size_t next = 1;
  for (size_t at = format->find('%'); at != std::string::npos && next < pieces.size(); at = format->find('%', at + 1)) {
    const size_t end = format->find_first_of("%csdiouxXfFeEaAgGp", at + 1);
    if (end == std::string::npos) break;
    const std::string_view specification = std::string_view(*format).substr(at, end - at);
    const char conversion = (*format)[at = end];
    for (auto stars = std::ranges::count(specification, '*'); conversion != '%' && stars >= 0 && next < pieces.size();
         --stars) {
      const auto& piece = pieces[next++];
      const uint64_t bits = piece.index() == 0 ? std::get<0>(piece) : 0;
      if (piece.index() == 1) {
        arguments.push_back(std::get<1>(piece));
      } else if (stars == 0 && std::string_view("fFeEaAgG").find(conversion) != std::string_view::npos) {
        arguments.push_back(std::bit_cast<double>(bits));
      } else if (stars == 0 && conversion == 'p') {
        arguments.push_back(std::bit_cast<const void*>(bits));
      } else if (stars == 0 && specification.find_first_of("lzjt") != std::string_view::npos) {
        arguments.push_back(bits);
      } else {
        arguments.push_back(static_cast<int32_t>(bits));
      }
    }
  }
  try {
    fmt::vfprintf(stdout, fmt::string_view(*format), fmt::printf_args(arguments));
  } catch (const fmt::format_error&) {
    std::fputs(format->c_str(), stdout);
  }
}

/// The last operand says whether the message is complete.
template <class Append>
const Op* for_each_message(const Op* op, const std::byte* frame, Wave& wave, Append append) {
  wave.printing.resize(kMaxLanes);
  for (uint64_t lanes = wave.exec; lanes != 0; lanes &= lanes - 1) {
    const uint32_t lane = first_lane(lanes);
    Pieces& pieces = wave.printing[lane];
    append(pieces, lane);
    if (get_lane<uint32_t>(frame, op->slots[op->operands - 1], lane) == 0 || pieces.empty()) continue;
    print(pieces);
    pieces.clear();
  }
  return op + 1;
}

}  // namespace

void add_print_primitives(PrimitiveTable& table) {
  // (count, seven values, last)
  table.add(
      "print.values",
      [](const Op* op, std::byte* frame, Wave& wave) {
        return for_each_message(op, frame, wave, [&](Pieces& pieces, uint32_t lane) {
          const uint32_t count = std::min(get_lane<uint32_t>(frame, op->slots[0], lane), 7U);
          for (uint32_t i = 0; i < count; ++i) pieces.emplace_back(get_lane<uint64_t>(frame, op->slots[1 + i], lane));
        });
      },
      Primitive::Kind::kEffect);
  // (address, length with the terminator, last)
  table.add(
      "print.string",
      [](const Op* op, std::byte* frame, Wave& wave) {
        return for_each_message(op, frame, wave, [&](Pieces& pieces, uint32_t lane) {
          const auto address = get_lane<uint64_t>(frame, op->slots[0], lane);
          const auto length = get_lane<uint64_t>(frame, op->slots[1], lane);
          std::string text(length > 0 ? length - 1 : 0, '\0');
          constexpr Access kUnchecked{.speculative = true};
          Transfer transfer{wave.context, wave.agent, kUnchecked, reinterpret_cast<std::byte*>(text.data()),
                            nullptr,      op->site};
          Region* region = find_region(wave, address);
          // A private array is found by its lane, which this transfer does not have.
          if (region != nullptr && region->space == Region::Space::kPrivate &&
              address - region->address + text.size() <= region->size) {
            std::memcpy(text.data(), region->data + lane * region->size + (address - region->address), text.size());
          } else {
            read(transfer, region, address, text.size(), 0);
          }
          pieces.emplace_back(std::move(text));
        });
      },
      Primitive::Kind::kEffect);
}

}  // namespace wavefuzz::sim
