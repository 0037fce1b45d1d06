// SPDX-License-Identifier: GPL-2.0-only

// What differs between the versions of ns-3. Not all of them define a version's macro, so each
// difference is detected by what compiles.

#ifndef ATM_NS3_VERSIONS_H
#define ATM_NS3_VERSIONS_H

#include "ns3/address.h"
#include "ns3/enum.h"

#include <functional>
#include <string>
#include <type_traits>
#include <utility>

namespace ns3
{

/// From ns-3.41, an attribute can hold an enum class. Before, it holds an int.
template <typename T>
concept AtmTypedEnum = requires(T value) { EnumValue(value); };

/// An enum as this ns-3's attributes take it. Anything else is left as it is.
template <typename T>
auto
AtmEnumArgument(T value)
{
    if constexpr (std::is_enum_v<T> && !AtmTypedEnum<T>)
    {
        return static_cast<int>(value);
    }
    else
    {
        return value;
    }
}

template <typename T>
auto
AtmEnumValue(T value)
{
    return EnumValue(AtmEnumArgument(value));
}

template <typename... ValuesAndNames>
Ptr<const AttributeChecker>
MakeAtmEnumChecker(ValuesAndNames... valuesAndNames)
{
    return MakeEnumChecker(AtmEnumArgument(valuesAndNames)...);
}

// From ns-3.41, EnumChecker is a template.
template <template <typename> typename Checker, typename T>
Checker<T> AtmEnumCheckerOf();
template <typename Checker, typename T>
Checker AtmEnumCheckerOf();
template <typename T>
using AtmEnumChecker = decltype(AtmEnumCheckerOf<EnumChecker, T>());

/// An accessor from any two functions. The setter returns false to refuse.
template <typename Owner, typename Value, typename T>
Ptr<const AttributeAccessor>
MakeAtmAccessor(std::function<T(const Owner&)> get, std::function<bool(Owner&, T)> set)
{
    struct Accessor : AccessorHelper<Owner, Value>
    {
        bool DoSet(Owner* owner, const Value* value) const override
        {
            T wanted{}; // NOLINT(bugprone-invalid-enum-default-initialization): set at once
            return value->GetAccessor(wanted) && set(*owner, wanted);
        }

        bool DoGet(const Owner* owner, Value* value) const override
        {
            value->Set(AtmEnumArgument(get(*owner)));
            return true;
        }

        bool HasGetter() const override
        {
            return true;
        }

        bool HasSetter() const override
        {
            return true;
        }

        std::function<T(const Owner&)> get;
        std::function<bool(Owner&, T)> set;
    };

    const auto accessor = Create<Accessor>();
    accessor->get = std::move(get);
    accessor->set = std::move(set);
    return accessor;
}

template <typename T, typename Owner>
Ptr<const AttributeAccessor>
MakeAtmEnumAccessor(T Owner::* member)
{
    return MakeAtmAccessor<Owner, decltype(AtmEnumValue(std::declval<T>())), T>(
        std::mem_fn(member),
        [member](Owner& owner, T value) {
            owner.*member = value;
            return true;
        });
}

/// From ns-3.47, a type of address has a name and a length.
template <typename Registry = Address>
uint8_t
RegisterAtmAddressType(const std::string& kind, uint8_t length)
{
    if constexpr (requires { Registry::Register(kind, length); })
    {
        return Registry::Register(kind, length);
    }
    else
    {
        return Registry::Register();
    }
}

} // namespace ns3

#endif // ATM_NS3_VERSIONS_H
