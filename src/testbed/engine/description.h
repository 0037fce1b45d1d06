// SPDX-License-Identifier: GPL-2.0-only

#ifndef DESCRIPTION_H
#define DESCRIPTION_H

#include <ostream>

namespace ns3
{

/// Write a line for each attribute, trace source, link type and header size, for Python to read.
void Describe(std::ostream& out);

} // namespace ns3

#endif // DESCRIPTION_H
