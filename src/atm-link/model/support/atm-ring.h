// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATM_RING_H
#define ATM_RING_H

#include <algorithm>
#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

namespace ns3
{

/// A growing circular queue. Unlike std::deque, it does not allocate while its length is steady.
template <typename T>
class AtmRing
{
  public:
    bool IsEmpty() const
    {
        return m_head == m_tail;
    }

    size_t GetSize() const
    {
        return m_tail - m_head;
    }

    T& operator[](size_t index)
    {
        return m_items[(m_head + index) & m_mask];
    }

    const T& operator[](size_t index) const
    {
        return m_items[(m_head + index) & m_mask];
    }

    T& Front()
    {
        return (*this)[0];
    }

    const T& Front() const
    {
        return (*this)[0];
    }

    T& Back()
    {
        return m_items[(m_tail - 1) & m_mask];
    }

    /// Add an item for the caller to fill in.
    T& Push()
    {
        if (GetSize() == m_mask + 1) [[unlikely]]
        {
            Grow();
        }
        return m_items[m_tail++ & m_mask];
    }

    void Push(const T& item)
    {
        Push() = item;
    }

    void Pop()
    {
        if constexpr (!std::is_trivially_destructible_v<T>)
        {
            Front() = T{};
        }
        ++m_head;
    }

    /// Take out an item wherever it stands.
    void Remove(const T& item)
    {
        for (size_t left = GetSize(); left > 0; --left)
        {
            const T front = Front();
            Pop();
            if (front != item)
            {
                Push(front);
            }
        }
    }

    template <typename Visitor>
    void ForEach(const Visitor& visit) const
    {
        for (size_t index = 0; index < GetSize(); ++index)
        {
            visit((*this)[index]);
        }
    }

  private:
    [[gnu::noinline]] void Grow()
    {
        std::vector<T> items(std::max<size_t>(4, 2 * m_items.size()));
        for (size_t index = 0; index < GetSize(); ++index)
        {
            items[index] = std::move((*this)[index]);
        }
        m_items = std::move(items);
        m_mask = m_items.size() - 1;
        m_tail = GetSize();
        m_head = 0;
    }

    std::vector<T> m_items;
    size_t m_mask = -1; //!< the capacity, a power of two or zero, less one
    size_t m_head{0};
    size_t m_tail{0};
};

} // namespace ns3

#endif // ATM_RING_H
