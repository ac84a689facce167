#include "bindgen/probe.hpp"

#include <fmt/core.h>

#include <bit>

#include "base/text.hpp"
#include "bindgen/cpp_names.hpp"
#include "image/demangle.hpp"

namespace sassscope::bindgen {
namespace {

// C++11, and free of names that a source may have made macros of.
constexpr std::string_view kProbeTemplates = R"(
namespace sassscope_probe {
template <class _Tp> struct _Tag {};
template <bool> struct _If {};
template <class _Tp> __device__ void _Visit(_Tag<_Tp>);
template <class _Tp> __device__ void _Visit(_Tag<_Tp*>);
template <class _Tp> __device__ void _Visit(_Tag<_Tp&>);
template <class _Tp, size_t _Np> __device__ void _Visit(_Tag<_Tp[_Np]>);
template <class _Tp> struct _Bare { typedef _Tag<_Tp> _Is; };
template <class _Tp> struct _Bare<const _Tp> : _Bare<_Tp> {};
template <class _Tp> struct _Bare<volatile _Tp> : _Bare<_Tp> {};
template <class _Tp> struct _Bare<const volatile _Tp> : _Bare<_Tp> {};
template <class _Tp> struct _Bare<_Tp* __restrict__> { typedef _Tag<_Tp*> _Is; };
template <class _Tp> __device__ void _Descend() { _Visit(typename _Bare<_Tp>::_Is()); }
template <class _Tp> __device__ void _Members();
template <size_t _Alignment, bool _Signed, class _Tp> __device__ void _Fact(_Tp* __p) { (void)(__p + 1); }
template <class _Name, class _Mp, class _Tp> __device__ void _Member(_Tp* __p) { (void)(__p + 1); }
template <class _Name, class _Mp, class _Tp> struct _Ask {
  __device__ _Ask() { _Member<_Name, _Mp, _Tp>(0); _Descend<_Mp>(); }
};
template <class _Tp, class _Other> __device__ void _Class(_Other, long) {}
template <class _Tp, size_t = sizeof(_Tp)> __device__ void _Class(_If<true>, int) {
  _Fact<alignof(_Tp), false, _Tp>(0);
  _Members<_Tp>();
}
template <class _Tp> __device__ void _Enum(_If<false>) {}
template <class _Tp> __device__ void _Enum(_If<true>) {
  typedef __underlying_type(_Tp) _Integer;
  _Fact<alignof(_Tp), (_Integer(-1) < _Integer(0)), _Tp>(0);
}
template <class _Tp> __device__ void _Visit(_Tag<_Tp>) {
  _Class<_Tp>(_If<__is_class(_Tp) || __is_union(_Tp)>(), 0);
  _Enum<_Tp>(_If<__is_enum(_Tp)>());
}
template <class _Tp> __device__ void _Visit(_Tag<_Tp*>) { _Descend<_Tp>(); }
template <class _Tp> __device__ void _Visit(_Tag<_Tp&>) { _Descend<_Tp>(); }
template <class _Tp, size_t _Np> __device__ void _Visit(_Tag<_Tp[_Np]>) { _Descend<_Tp>(); }
template <int _Number, class... _Args> __device__ void _Kernel(void (*__k)(_Args...)) {
  int __each[] = {0, (_Descend<_Args>(), 0)...};
}
)";

// The kernels' lines are numbered apart, so that a message tells which one is at fault. They get no file name of
// their own: nvcc would list it as a dependency, and a compile that depends on a missing file is never cached.
constexpr std::uint64_t kFirstKernelLine = 10'000'000;

// The arguments of an instance of the probe's template `name`, which are empty for any other function.
std::vector<std::string> template_arguments(const DwarfEntry& function, std::string_view name) {
  const std::string start = fmt::format("_ZN15sassscope_probe{}{}I", name.size(), name);
  if (function.tag != DwarfTag::Function || !function.linkage_name.starts_with(start)) return {};
  const std::string demangled = demangle(function.linkage_name);
  const std::string_view instance = without_signature(demangled);
  const std::size_t open = instance.find('<');
  if (open == std::string_view::npos || function.children.empty()) return {};
  const auto pieces = split_outside_brackets(instance.substr(open + 1, instance.size() - open - 2), ", ");
  return {pieces.begin(), pieces.end()};
}

// What the function's only parameter points to.
const DwarfEntry* pointee_of(const DwarfEntry& function) {
  const DwarfEntry* pointer = underlying(function.children[0]->type);
  return pointer != nullptr && pointer->tag == DwarfTag::Pointer ? underlying(pointer->type) : nullptr;
}

// Past pointers, arrays and aliases.
const DwarfEntry* named_type_within(const DwarfEntry* entry) {
  for (int steps = 0; entry != nullptr && entry->tag != DwarfTag::FunctionType && steps < 128; ++steps) {
    if (entry->is_record() || entry->tag == DwarfTag::Enumeration) return entry;
    entry = entry->type;
  }
  return nullptr;
}

}  // namespace

std::vector<std::string> address_expressions(std::string_view demangled) {
  if (contains(demangled, "'lambda") || contains(demangled, "'unnamed")) return {};
  const std::string plain = "&" + without_anonymous_namespaces(without_signature(demangled));
  const auto parameters = split_parameter_types(demangled);
  if (!parameters) return {plain};
  const std::string list = join(std::vector<std::string>(parameters->begin(), parameters->end()), ", ");
  // The cast picks among overloads, but a demangled type is not always one that can be written.
  return {fmt::format("static_cast<void (*)({})>({})", without_anonymous_namespaces(list), plain), plain};
}

bool add_members(const DwarfEntry* type, std::set<std::string>& members) {
  const DwarfEntry* first = named_type_within(type);
  if (first == nullptr) return false;
  std::set<const DwarfEntry*> seen{first};
  for (std::vector<const DwarfEntry*> waiting{first}; !waiting.empty();) {
    const DwarfEntry* record = waiting.back();
    waiting.pop_back();
    for (const DwarfEntry* member : record->children) {
      const DwarfEntry* inner = member->tag == DwarfTag::Member ? named_type_within(member->type) : nullptr;
      if (inner == nullptr && (member->tag != DwarfTag::Member || !may_be_member_pointer(member->type))) continue;
      if (is_plain_identifier(member->name) && !is_base_class(*member) && member->name != "this") {
        members.emplace(member->name);
      }
      if (inner != nullptr && seen.insert(inner).second) waiting.push_back(inner);
    }
  }
  return true;
}

std::string probe_source(const std::string& source, const ProbeRequest& request) {
  std::string text = fmt::format("#include \"{}\"\n{}", source, kProbeTemplates);
  std::string calls;
  for (const std::string& member : request.members) {
    // The first is chosen where the type has such a member and it is public. Only its result's type is used, so the
    // far more numerous types without that member get no code.
    text += fmt::format(
        "struct _Name_{0};\n"
        "template <class _Tp, class _Mp = decltype(_Tp::{0})> __device__ _Ask<_Name_{0}, _Mp, _Tp> _At_{0}(int);\n"
        "template <class _Tp> __device__ void _At_{0}(long);\n",
        member);
    calls += fmt::format("  (void)decltype(_At_{}<_Tp>(0))();\n", member);
  }
  text += fmt::format("template <class _Tp> __device__ void _Members() {{\n{}}}\n}}\n", calls);
  text += fmt::format("__global__ void sassscope_probe_all() {{\n#line {}\n", kFirstKernelLine);
  for (std::size_t index = 0; index < request.kernels.size(); ++index) {
    const std::string& address = request.kernels[index];
    text += address.empty() ? "\n" : fmt::format("sassscope_probe::_Kernel<{}>(decltype({})());\n", index, address);
  }
  return text + "}\n";
}

std::set<std::size_t> blamed_kernels(std::string_view messages) {
  std::set<std::size_t> blamed;
  for (const std::string_view line : split(messages, '\n')) {
    // "FILE.cu(3): error: ...", or after an error within a template, "... at line 3".
    for (const std::string_view before : {".cu(", " at line "}) {
      const std::size_t at = line.rfind(before);
      if (at == std::string_view::npos) continue;
      const std::string_view rest = line.substr(at + before.size());
      const std::uint64_t number = parse_unsigned(rest.substr(0, rest.find_first_not_of("0123456789"))).value_or(0);
      if (number >= kFirstKernelLine) blamed.insert(number - kFirstKernelLine);
    }
  }
  return blamed;
}

ProbeAnswers read_probe(const DwarfEntries& entries) {
  ProbeAnswers answers;
  for (const DwarfEntry& entry : entries.all()) {
    if (const auto fact = template_arguments(entry, "_Fact"); fact.size() == 3) {
      const std::uint64_t alignment = parse_unsigned(split(fact[0], 'u')[0]).value_or(0);
      if (!std::has_single_bit(alignment)) continue;
      TypeFacts& facts = answers.facts[pointee_of(entry)];
      facts = {alignment, fact[1] == "true", fact[2], std::move(facts.member_pointers), std::move(facts.asked_members)};
    } else if (const auto member = template_arguments(entry, "_Member"); member.size() == 3) {
      constexpr std::string_view kBeforeName = "sassscope_probe::_Name_";
      if (!member[0].starts_with(kBeforeName)) continue;
      TypeFacts& facts = answers.facts[pointee_of(entry)];
      facts.asked_members.insert(member[0].substr(kBeforeName.size()));
      if (has_member_pointer(member[1])) facts.member_pointers.insert(member[0].substr(kBeforeName.size()));
    } else if (const auto kernel = template_arguments(entry, "_Kernel"); !kernel.empty()) {
      const DwarfEntry* function = pointee_of(entry);
      const auto number = parse_unsigned(kernel[0]);
      if (function == nullptr || !number) continue;
      answers.parameter_texts[*number].assign(kernel.begin() + 1, kernel.end());
      auto& parameters = answers.parameters[*number];
      for (const DwarfEntry* parameter : function->children) parameters.push_back(parameter->type);
    }
  }
  return answers;
}

}  // namespace sassscope::bindgen
