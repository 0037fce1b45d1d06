// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATM_REGISTRY_H
#define ATM_REGISTRY_H

#include "ns3/abort.h"

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

namespace ns3
{

/// Ways to make a kind of object, by name. An Id is an entry's place, in the order of adding.
template <typename Id, typename Product>
class AtmRegistry
{
  public:
    using Factory = std::function<Product()>;

    AtmRegistry(std::initializer_list<std::pair<std::string, Factory>> builtIn)
    {
        for (const auto& [name, factory] : builtIn)
        {
            Add(name, factory);
        }
    }

    Id Add(const std::string& name, Factory factory)
    {
        NS_ABORT_MSG_IF(name.empty() || name.find_first_of("| \t\n") != std::string::npos ||
                            std::ranges::count(m_names, name) > 0,
                        "'" << name << "' is taken, or is not one word");
        m_names.push_back(name);
        m_factories.push_back(std::move(factory));
        return static_cast<Id>(m_names.size() - 1);
    }

    Product Make(Id id) const
    {
        return m_factories.at(static_cast<size_t>(id))();
    }

    const std::vector<std::string>& GetNames() const
    {
        return m_names;
    }

  private:
    std::vector<std::string> m_names;
    std::vector<Factory> m_factories;
};

} // namespace ns3

#endif // ATM_REGISTRY_H
