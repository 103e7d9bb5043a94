#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

/// A test whose body RapidCheck runs on many generated values. RC_PARAMS gives the seed.
#define PROPERTY(suite, name, ...) \
  TEST(suite, name) { EXPECT_TRUE(rc::check(__VA_ARGS__)); }

/// From `low` to `high`, whatever RapidCheck's size is.
template <class T>
T pick(T low, T high) {
  return *rc::gen::resize(100, rc::gen::inRange<T>(low, high + 1));
}
