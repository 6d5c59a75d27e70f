// One of the berth_*_at functions, as a range.
#pragma once

#include <cstddef>
#include <iterator>

namespace berth {
inline namespace v1 {

// Its elements are the C function's pointers, which are valid while the runtime is open. It keeps that open.
template <class Source, auto At> class List {
public:
  using value_type = decltype(At(nullptr, 0));

  class iterator {
  public:
    using iterator_category = std::input_iterator_tag;
    using value_type = List::value_type;
    using difference_type = std::ptrdiff_t;
    using pointer = const value_type *;
    using reference = value_type;

    iterator() = default;
    explicit iterator(const List &list) : list_(&list), element_(list[0]) {}

    value_type operator*() const { return element_; }
    iterator &operator++() {
      element_ = (*list_)[++index_];
      return *this;
    }
    iterator operator++(int) {
      const iterator before = *this;
      ++*this;
      return before;
    }
    bool operator==(const iterator &other) const { return element_ == other.element_; }
    bool operator!=(const iterator &other) const { return element_ != other.element_; }

  private:
    const List *list_ = nullptr;
    size_t index_ = 0;
    value_type element_ = nullptr;
  };

  explicit List(const Source &source) : source_(source) {}

  // Null past the last one.
  value_type operator[](size_t index) const { return At(source_.get(), index); }
  iterator begin() const { return iterator(*this); }
  iterator end() const { return {}; }
  size_t size() const { return static_cast<size_t>(std::distance(begin(), end())); }

private:
  Source source_;
};

} // namespace v1
} // namespace berth
