// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATM_TEST_H
#define ATM_TEST_H

#include "ns3/simulator.h"
#include "ns3/test.h"

#include <limits>
#include <string>

namespace ns3
{

/// Under the sanitizers, code is some 30 times slower, so long series run one trial in so many.
#ifdef __SANITIZE_ADDRESS__
constexpr uint32_t TRIAL_STRIDE = 23;
#else
constexpr uint32_t TRIAL_STRIDE = 1;
#endif

/// Any number as one type that holds it exactly, so that no conversion can make two values equal.
template <typename T>
auto
AtmExact(const T& value)
{
    if constexpr (std::is_arithmetic_v<T>)
    {
        static_assert(std::numeric_limits<long double>::digits >= 64);
        return static_cast<long double>(value);
    }
    else
    {
        return value;
    }
}

/// A suite that takes its cases from ATM_TEST.
class AtmTestSuite : public TestSuite
{
  public:
    using TestSuite::TestSuite;

    bool Add(TestCase* test)
    {
        AddTestCase(test);
        return true;
    }
};

/// A case that leaves no simulation behind.
class AtmTestCase : public TestCase
{
  public:
    explicit AtmTestCase(const std::string& name)
        : TestCase(name)
    {
    }

  private:
    void DoTeardown() override
    {
        Simulator::Destroy();
    }
};

} // namespace ns3

/// Define a case, named for its behaviour, in the file's g_suite. The body follows.
#define ATM_TEST(Name)                                                                             \
    struct Name : ns3::AtmTestCase                                                                 \
    {                                                                                              \
        using AtmTestCase::AtmTestCase;                                                            \
        void DoRun() override;                                                                     \
    };                                                                                             \
    const bool g_added##Name = g_suite.Add(new Name(#Name));                                       \
    void Name::DoRun()

#define EXPECT(condition) NS_TEST_EXPECT_MSG_EQ(static_cast<bool>(condition), true, #condition)
#define EXPECT_EQ(actual, expected)                                                                \
    NS_TEST_EXPECT_MSG_EQ(ns3::AtmExact(actual), ns3::AtmExact(expected), #actual)
#define EXPECT_NEAR(actual, expected, tolerance)                                                   \
    NS_TEST_EXPECT_MSG_EQ_TOL(static_cast<double>(actual), expected, tolerance, #actual)

#endif // ATM_TEST_H
