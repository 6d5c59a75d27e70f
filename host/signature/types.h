// The names and the classes of scalar types.
#pragma once

#include <berth/abi/types.h>

#include <array>
#include <string_view>

namespace berth {

struct NamedType {
  berth_type type;
  const char *name;
};

inline constexpr std::array<NamedType, 11> all_types{{{BERTH_I8, "i8"},
                                                      {BERTH_I16, "i16"},
                                                      {BERTH_I32, "i32"},
                                                      {BERTH_I64, "i64"},
                                                      {BERTH_U8, "u8"},
                                                      {BERTH_U16, "u16"},
                                                      {BERTH_U32, "u32"},
                                                      {BERTH_U64, "u64"},
                                                      {BERTH_F16, "f16"},
                                                      {BERTH_F32, "f32"},
                                                      {BERTH_F64, "f64"}}};

constexpr const char *type_name(berth_type type) {
  for (const NamedType &named : all_types)
    if (named.type == type) return named.name;
  return "(no type)";
}

// 0 if no type has that name.
constexpr berth_type type_named(std::string_view name) {
  for (const NamedType &named : all_types)
    if (named.name == name) return named.type;
  return 0;
}

constexpr bool is_signed(berth_type type) { return type >> 4 == BERTH_I8 >> 4; }
constexpr bool is_unsigned(berth_type type) { return type >> 4 == BERTH_U8 >> 4; }
constexpr bool is_float(berth_type type) { return type >> 4 == BERTH_F32 >> 4; }
constexpr bool is_integer(berth_type type) { return is_signed(type) || is_unsigned(type); }

} // namespace berth
