// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATP_SETTINGS_H
#define ATP_SETTINGS_H

#include "atp.h"

#include "ns3/atm-carrier.h"
#include "ns3/atp-config.h"

namespace atp
{

/// AtpOptions, checked, in the forms that the core and the carriers take.
struct Settings
{
    Settings() = default;

    /// Throws std::invalid_argument, which says what is allowed.
    explicit Settings(const AtpOptions& options);

    /// Check the core's options together, and fit the carrier's to them. It throws the same.
    void Conclude();

    Config core;
    atm::Carrier::Options carrier;
    std::chrono::milliseconds connectTimeout{10'000};
    std::chrono::milliseconds acceptTimeout{25'000};
    std::chrono::milliseconds receiveTimeout{0}; //!< zero for none
};

AtpOptions GetDefaultOptions();

} // namespace atp

#endif // ATP_SETTINGS_H
