// Reads AIR with LLVM's own bitcode reader, which brings Apple's older IR up to date as llvm-dis does.
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/DiagnosticHandler.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ModuleSlotTracker.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <tuple>
#include <utility>
#include <vector>

#include "helper/requests.hpp"
#include "isa/llvm/air_records.hpp"
#include "isa/llvm/protocol.hpp"

namespace sassscope::llvm_helper {
namespace {

// The reader warns of debug information that it drops, and by default exits on an error.
struct SilentDiagnostics final : llvm::DiagnosticHandler {
  bool handleDiagnostics(const llvm::DiagnosticInfo& /*diagnostic*/) override { return true; }
};

std::shared_ptr<llvm::LLVMContext> new_context(bool with_names) {
  auto context = std::make_shared<llvm::LLVMContext>();
  context->setDiscardValueNames(!with_names);
  context->setDiagnosticHandler(std::make_unique<SilentDiagnostics>());
  return context;
}

// A context numbers the structs that share a name, and the name of an intrinsic may hold that of a struct.
bool names_struct(const llvm::Function& function) {
  return function.isIntrinsic() && function.getName().contains("s_");
}

class ParsedAir {
 public:
  // The names of local values are only for printing. Without them, modules share a context for a while, and find most
  // of their types, constants and attributes in it. Nothing in a reply may depend on that.
  ParsedAir(std::string_view bitcode, bool with_names) : bitcode_(bitcode), has_names_(with_names) {
    constexpr std::size_t kBitcodeBytesInContext = std::size_t{1} << 20;
    static std::shared_ptr<llvm::LLVMContext> shared;
    static std::size_t shared_bytes = 0;
    if (with_names || !shared || shared_bytes > kBitcodeBytesInContext || !try_in(std::exchange(shared, nullptr))) {
      shared_bytes = 0;
      parse_in(new_context(with_names));
    }
    shared_bytes += bitcode.size();
    shared = with_names ? nullptr : context_;
  }

  // A .air file is asked about once for each of its kernels.
  static ParsedAir& of(std::string_view bitcode, bool with_names) {
    static std::unique_ptr<ParsedAir> last;
    if (last && last->bitcode_ == bitcode && (last->has_names_ || !with_names)) return *last;
    last.reset();  // The new module then takes memory that is still in the processor's cache.
    last = std::make_unique<ParsedAir>(bitcode, with_names);
    return *last;
  }

  [[nodiscard]] llvm::Module& module() const { return *module_; }
  [[nodiscard]] std::size_t bitcode_bytes() const { return bitcode_.size(); }

  // Attributes and metadata get their numbers as they are printed, so all functions are, in their order.
  std::string_view text_of(const llvm::Function& function) {
    if (texts_.empty()) {
      llvm::ModuleSlotTracker numbers(module_.get(), false);
      for (const llvm::Function& each : *module_) {
        if (each.isDeclaration()) continue;
        llvm::raw_string_ostream stream(texts_[&each]);
        static_cast<const llvm::Value&>(each).print(stream, numbers);
      }
    }
    return texts_[&function];
  }

 private:
  void parse_in(std::shared_ptr<llvm::LLVMContext> context) {
    module_.reset();
    context_ = std::move(context);
    auto module = llvm::parseBitcodeFile(llvm::MemoryBufferRef(bitcode_, ""), *context_);
    if (!module) throw std::runtime_error("LLVM cannot read its bitcode: " + llvm::toString(module.takeError()));
    module_ = std::move(*module);
  }

  // Whether the module is as it would be in a context of its own.
  bool try_in(std::shared_ptr<llvm::LLVMContext> context) {
    parse_in(std::move(context));
    return std::none_of(module_->begin(), module_->end(), names_struct);
  }

  std::string bitcode_;
  bool has_names_;
  std::shared_ptr<llvm::LLVMContext> context_;
  std::unique_ptr<llvm::Module> module_;
  std::map<const llvm::Function*, std::string> texts_;
};

// Hands out a printed function's instructions. Each starts a line with two spaces, and only a switch has more lines.
class PrintedBody {
 public:
  struct Entry {
    std::string_view label;
    std::string text;
  };

  explicit PrintedBody(std::string_view text) : rest_(text) {
    while (!rest_.empty() && !take_line().starts_with("define ")) {
    }
  }

  const Entry& next() {
    entry_.label = {};
    std::string_view line = take_line();
    for (; !line.starts_with("  ") || line.starts_with("   "); line = take_line()) {
      if (rest_.empty()) throw std::runtime_error("LLVM printed fewer instructions than the function has");
      if (!line.empty() && line[0] != ' ')
        entry_.label = line.substr(0, line.find(':', line[0] == '"' ? line.find('"', 1) : 0));
    }
    entry_.text = line.substr(2);
    if (!line.starts_with("  switch ")) return entry_;
    while (!rest_.empty() && !line.starts_with("  ]")) {
      line = take_line();
      entry_.text.append(" ").append(line.substr(std::min(line.find_first_not_of(' '), line.size())));
    }
    return entry_;
  }

 private:
  std::string_view take_line() {
    const std::string_view line = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
    return line;
  }

  std::string_view rest_;
  Entry entry_;
};

const llvm::Function* callee_of(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  return call == nullptr ? nullptr
                         : llvm::dyn_cast<llvm::Function>(call->getCalledOperand()->stripPointerCastsAndAliases());
}

// These only tell the optimizer or a debugger something.
bool is_marker(const llvm::Instruction& instruction) {
  const llvm::Function* callee = callee_of(instruction);
  if (callee == nullptr || !callee->isIntrinsic()) return false;
  return callee->getName().starts_with("llvm.lifetime.") || callee->getName().starts_with("llvm.dbg.");
}

std::vector<const llvm::Function*> callers_before_callees(const llvm::Function& root) {
  std::vector<const llvm::Function*> finished;
  llvm::SmallPtrSet<const llvm::Function*, 8> seen = {&root};
  // From the last call to the first, which the final reversal turns into the order of the calls.
  std::vector stack = {std::pair(&root, llvm::inst_end(root))};
  while (!stack.empty()) {
    auto& [function, place] = stack.back();
    if (place == llvm::inst_begin(function)) {
      finished.push_back(function);
      stack.pop_back();
    } else if (const auto* callee = callee_of(*--place);
               callee != nullptr && !callee->isDeclaration() && seen.insert(callee).second) {
      stack.emplace_back(callee, llvm::inst_end(callee));
    }
  }
  std::ranges::reverse(finished);
  return finished;
}

void append_text(std::string& message, std::string_view text) {
  append_record(message, static_cast<std::uint32_t>(text.size()));
  message += text;
}

void describe_types(const llvm::Instruction& instruction, AirInstruction& record) {
  const llvm::Type* result = instruction.getType();
  const llvm::Type* first = instruction.getNumOperands() == 0 ? result : instruction.getOperand(0)->getType();
  for (const llvm::Type* type : {first, result}) {
    if (type->isFPOrFPVectorTy()) record.float_bits = static_cast<std::uint16_t>(type->getScalarSizeInBits());
    if (const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type)) {
      record.elements = static_cast<std::uint16_t>(std::min(vector->getNumElements(), unsigned{UINT16_MAX}));
    }
  }
  const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
  if (store != nullptr || llvm::isa<llvm::LoadInst>(instruction)) {
    llvm::Type* moved = store != nullptr ? store->getValueOperand()->getType() : instruction.getType();
    const std::uint64_t bytes = instruction.getModule()->getDataLayout().getTypeStoreSize(moved).getKnownMinValue();
    record.access_bytes = static_cast<std::uint32_t>(std::min<std::uint64_t>(bytes, UINT32_MAX));
  }
  for (const llvm::Use& operand : llvm::drop_begin(instruction.operands(), store != nullptr ? 1 : 0)) {
    if (!operand->getType()->isPointerTy() || llvm::isa<llvm::Function>(operand)) continue;
    record.address_space = operand->getType()->getPointerAddressSpace();
    break;
  }
}

class AirCodeWriter {
 public:
  AirCodeWriter(ParsedAir& air, bool with_text) : air_(air), with_text_(with_text) {}

  void write(const llvm::Function& root, std::string& reply) {
    const std::vector<const llvm::Function*> functions = callers_before_callees(root);
    std::string function_records;
    values_.reserve(static_cast<unsigned>(std::min(air_.bitcode_bytes() / kBitcodeBytesForValue, kMostValuesForeseen)));
    for (const llvm::Function* function : functions) {
      append_record(function_records, AirFunction{name(function->getName()), counts_.instructions});
      number(*function);
    }
    for (const llvm::Function* function : functions) write_body(*function);
    counts_.names = name_numbers_.size();
    counts_.locations = static_cast<std::uint32_t>(location_numbers_.size());
    counts_.functions = static_cast<std::uint32_t>(functions.size());
    append_record(reply, counts_);
    reply.append(names_).append(locations_).append(function_records).append(instructions_);
  }

 private:
  void number(const llvm::Function& function) {
    addresses_[&function] = counts_.instructions;
    for (const llvm::Argument& parameter : function.args()) values_.try_emplace(&parameter, values_.size());
    for (const llvm::BasicBlock& block : function) {
      if (block.empty() || !block.back().isTerminator())
        throw std::runtime_error("corrupt bitcode: a block has no end");
      addresses_[&block] = counts_.instructions;
      for (const llvm::Instruction& instruction : block) {
        if (!instruction.getType()->isVoidTy()) values_.try_emplace(&instruction, values_.size());
        if (!is_marker(instruction)) ++counts_.instructions;
      }
    }
  }

  void write_body(const llvm::Function& function) {
    PrintedBody printed(with_text_ ? air_.text_of(function) : "");
    std::string_view label;
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      const PrintedBody::Entry* entry = with_text_ ? &printed.next() : nullptr;
      if (entry != nullptr && !entry->label.empty()) label = entry->label;
      if (is_marker(instruction)) continue;
      write_instruction(instruction);
      if (entry == nullptr) continue;
      append_text(instructions_, std::exchange(label, {}));
      append_text(instructions_, entry->text);
    }
  }

  void write_instruction(const llvm::Instruction& instruction) {
    llvm::SmallVector<std::uint32_t, 16> numbers;
    for (const llvm::Use& operand : instruction.operands()) {
      if (llvm::isa<llvm::Constant, llvm::BasicBlock>(operand.get())) continue;
      if (const auto value = values_.find(operand.get()); value != values_.end()) numbers.push_back(value->second);
    }
    AirInstruction record{.location = location(instruction.getDebugLoc().get()),
                          .reads = static_cast<std::uint32_t>(numbers.size())};
    if (!instruction.getType()->isVoidTy()) record.result = values_[&instruction];
    describe_types(instruction, record);

    const llvm::Function* callee = callee_of(instruction);
    const bool declared = callee != nullptr && callee->isDeclaration();
    const bool built_in = declared && (callee->isIntrinsic() || callee->getName().starts_with("air."));
    record.name = built_in ? name(callee->getName()) : opcode_name(instruction);
    if (declared && !built_in) record.external = name(callee->getName());
    if (callee != nullptr && !declared) numbers.push_back(addresses_[callee]);
    for (unsigned index = 0; instruction.isTerminator() && index < instruction.getNumSuccessors(); ++index) {
      numbers.push_back(addresses_[instruction.getSuccessor(index)]);
    }
    record.targets = static_cast<std::uint32_t>(numbers.size()) - record.reads;
    append_record(instructions_, record);
    instructions_.append(reinterpret_cast<const char*>(numbers.data()), numbers.size_in_bytes());
  }

  std::uint32_t opcode_name(const llvm::Instruction& instruction) {
    std::optional<std::uint32_t>& known = opcode_names_.at(instruction.getOpcode());
    return known ? *known : known.emplace(name(instruction.getOpcodeName()));
  }

  std::uint32_t name(llvm::StringRef text) {
    const auto [entry, is_new] = name_numbers_.try_emplace(text, name_numbers_.size());
    if (is_new) append_text(names_, text);
    return entry->second;
  }

  // Line 0 marks code that the compiler made up.
  std::uint32_t location(const llvm::DILocation* place) {
    if (place == nullptr || place->getLine() == 0) return kAirNone;
    const auto [known, unseen] = places_.try_emplace(place, kAirNone);
    if (!unseen) return known->second;
    std::string file = place->getFilename().str();
    if (!file.starts_with('/') && !place->getDirectory().empty()) file.insert(0, place->getDirectory().str() + "/");
    AirLocation record{.file = name(file), .line = place->getLine(), .call_site = location(place->getInlinedAt())};
    if (const llvm::DISubprogram* function = place->getScope()->getSubprogram();
        function != nullptr && record.call_site != kAirNone) {
      record.inlined_function =
          name(function->getLinkageName().empty() ? function->getName() : function->getLinkageName());
    }
    const auto [entry, is_new] = location_numbers_.try_emplace(
        {record.file, record.line, record.inlined_function, record.call_site}, location_numbers_.size());
    if (is_new) append_record(locations_, record);
    return places_[place] = entry->second;
  }

  // Counting the values first would take longer than a guess that is wrong.
  static constexpr std::size_t kBitcodeBytesForValue = 16;
  static constexpr std::size_t kMostValuesForeseen = 4096;

  ParsedAir& air_;
  bool with_text_;
  AirCounts counts_;
  llvm::DenseMap<const llvm::Value*, std::uint32_t> values_;
  llvm::DenseMap<const llvm::Value*, std::uint32_t> addresses_;  // Of functions and blocks.
  llvm::DenseMap<const llvm::DILocation*, std::uint32_t> places_;
  llvm::StringMap<std::uint32_t> name_numbers_;
  std::array<std::optional<std::uint32_t>, llvm::Instruction::OtherOpsEnd> opcode_names_;
  std::map<std::array<std::uint32_t, 4>, std::uint32_t> location_numbers_;
  std::string names_;
  std::string locations_;
  std::string instructions_;
};

}  // namespace

void answer_air_code(std::string_view function, std::string_view bitcode, bool with_text, std::string& reply) {
  ParsedAir& air = ParsedAir::of(bitcode, with_text);
  const llvm::Function* root = air.module().getFunction(function);
  if (root == nullptr || root->isDeclaration()) throw std::runtime_error("LLVM finds no such function in its module");
  AirCodeWriter(air, with_text).write(*root, reply);
}

void answer_air_module(std::string_view bitcode, std::string& reply) {
  const ParsedAir air(bitcode, true);
  llvm::Module& module = air.module();
  llvm::StripDebugInfo(module);
  // Then a number after % is always a local value, and a name always a type.
  for (llvm::StructType* type : module.getIdentifiedStructTypes()) {
    if (!type->hasName()) type->setName("unnamed");
  }
  for (llvm::Function& function : module) {
    for (llvm::Argument& parameter : function.args()) parameter.setName("");
    for (llvm::BasicBlock& block : function) block.setName("");
    for (llvm::Instruction& instruction : llvm::instructions(function)) instruction.setName("");
  }
  llvm::raw_string_ostream stream(reply);
  module.print(stream, nullptr);
}

}  // namespace sassscope::llvm_helper
