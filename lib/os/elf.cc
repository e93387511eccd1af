#include "lib/os/elf.h"

#include <byteswap.h>
#include <elf.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "lib/os/archive.h"
#include "lib/os/files.h"
#include "lib/util/status.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the linker's name.
extern "C" const Elf64_Ehdr __ehdr_start;

namespace cushim::os {
namespace {

std::string MachineName(int machine) {
  switch (machine) {
    case EM_X86_64:
      return "x86_64";
    case EM_AARCH64:
      return "aarch64";
    case EM_PPC64:
      return "ppc64le";
    case EM_386:
      return "i386";
    case EM_ARM:
      return "arm";
    case EM_RISCV:
      return "riscv64";
    case EM_S390:
      return "s390x";
    default:
      return absl::StrCat("ELF machine ", machine);
  }
}

// Reads a file as the loader does, through its program headers. Whatever lies outside the file
// reads as zeros, which end every list.
class ElfReader {
 public:
  explicit ElfReader(absl::string_view bytes) : bytes_(bytes), header_(At<Elf64_Ehdr>(0)) {
    if (!is_elf() || !has_our_layout()) return;
    for (size_t i = 0; i < header_.e_phnum; ++i)
      segments_.push_back(At<Elf64_Phdr>(header_.e_phoff + i * sizeof(Elf64_Phdr)));
    for (const Elf64_Phdr& segment : segments_) {
      if (segment.p_type == PT_DYNAMIC) ReadDynamicEntries(segment.p_offset);
    }
    strings_ = Table(DT_STRTAB);
  }

  bool is_elf() const { return absl::StartsWith(bytes_, ELFMAG); }

  bool is_truncated() const {
    const auto is_cut = [&](const Elf64_Phdr& segment) {
      return segment.p_type == PT_LOAD && segment.p_offset + segment.p_filesz > bytes_.size();
    };
    const size_t headers_end = header_.e_phoff + segments_.size() * sizeof(Elf64_Phdr);
    return bytes_.size() < sizeof header_ || absl::c_any_of(segments_, is_cut) ||
           (has_our_layout() && headers_end > bytes_.size());
  }

  ElfFile Describe() const {
    ElfFile file = {.machine = MachineName(machine())};
    for (const auto& [tag, value] : dynamic_) {
      if (tag == DT_NEEDED) file.needed.push_back(String(value));
      if (tag == DT_SONAME) file.soname = String(value);
      if (tag == DT_RPATH) file.rpath = String(value);
      if (tag == DT_RUNPATH) file.runpath = String(value);
    }
    file.is_program = header_.e_type == ET_EXEC || (Value(DT_FLAGS_1) & DF_1_PIE) != 0;
    ForEachInChain(Table(DT_VERDEF), &Elf64_Verdef::vd_next, [&](size_t at, const auto& entry) {
      file.versions.push_back(String(At<Elf64_Verdaux>(at + entry.vd_aux).vda_name));
    });
    ForEachInChain(Table(DT_VERNEED), &Elf64_Verneed::vn_next, [&](size_t at, const auto& entry) {
      ForEachInChain(at + entry.vn_aux, &Elf64_Vernaux::vna_next, [&](size_t, const auto& name) {
        if ((name.vna_flags & VER_FLG_WEAK) == 0)
          file.needed_versions.emplace_back(String(entry.vn_file), String(name.vna_name));
      });
    });
    return file;
  }

  Symbols DynamicSymbols() const {
    Symbols symbols;
    const size_t table = Table(DT_SYMTAB);
    const size_t count = std::min(SymbolCount(), (bytes_.size() - table) / sizeof(Elf64_Sym));
    for (size_t i = 1; i < count; ++i) {
      const auto symbol = At<Elf64_Sym>(table + i * sizeof(Elf64_Sym));
      if (symbol.st_shndx != SHN_UNDEF) {
        symbols.defined.push_back(String(symbol.st_name));
      } else if (ELF64_ST_BIND(symbol.st_info) != STB_WEAK) {
        symbols.undefined.push_back(String(symbol.st_name));
      }
    }
    return symbols;
  }

  // Empty if there is no such section.
  absl::string_view Section(absl::string_view name) const {
    const auto section = [&](size_t i) {
      return At<Elf64_Shdr>(header_.e_shoff + i * sizeof(Elf64_Shdr));
    };
    if (!is_elf() || !has_our_layout()) return {};
    for (size_t i = 0; i < header_.e_shnum; ++i) {
      if (TextAt(section(header_.e_shstrndx).sh_offset + section(i).sh_name) == name)
        return absl::ClippedSubstr(bytes_, section(i).sh_offset, section(i).sh_size);
    }
    return {};
  }

 private:
  void ReadDynamicEntries(size_t offset) {
    for (;; offset += sizeof(Elf64_Dyn)) {
      const auto entry = At<Elf64_Dyn>(offset);
      if (entry.d_tag == DT_NULL) return;
      dynamic_.emplace(entry.d_tag, entry.d_un.d_val);
    }
  }

  bool has_our_byte_order() const {
    return header_.e_ident[EI_DATA] == __ehdr_start.e_ident[EI_DATA];
  }

  int machine() const {
    if (has_our_byte_order()) return header_.e_machine;
    return bswap_16(header_.e_machine);
  }

  // Of a file for a 32-bit machine or for the other byte order, only the machine is of interest.
  bool has_our_layout() const {
    return header_.e_ident[EI_CLASS] == ELFCLASS64 && has_our_byte_order();
  }

  template <typename T>
  T At(size_t offset) const {
    T value = {};
    if (offset < bytes_.size() && sizeof value <= bytes_.size() - offset)
      std::memcpy(&value, bytes_.data() + offset, sizeof value);
    return value;
  }

  absl::string_view TextAt(size_t offset) const {
    const absl::string_view rest = absl::ClippedSubstr(bytes_, offset);
    return rest.substr(0, rest.find('\0'));
  }

  std::string String(size_t offset) const { return std::string(TextAt(strings_ + offset)); }

  uint64_t Value(int64_t tag) const {
    const auto found = dynamic_.find(tag);
    if (found == dynamic_.end()) return 0;
    return found->second;
  }

  // The offset in the file of the table that `tag` gives the address of; the file's end if none.
  size_t Table(int64_t tag) const {
    if (!dynamic_.contains(tag)) return bytes_.size();
    for (const Elf64_Phdr& segment : segments_) {
      // For an address below the segment, this wraps around to a number that is too large.
      const uint64_t within = Value(tag) - segment.p_vaddr;
      if (segment.p_type == PT_LOAD && within < segment.p_filesz)
        return std::min(segment.p_offset + within, bytes_.size());
    }
    return bytes_.size();
  }

  // In a chain of version entries, each gives the distance to the next, and the last gives 0.
  template <typename Entry, typename Visit>
  void ForEachInChain(size_t at, Elf64_Word Entry::*next, Visit visit) const {
    while (at < bytes_.size()) {
      const auto entry = At<Entry>(at);
      visit(at, entry);
      if (entry.*next == 0) return;
      at += entry.*next;
    }
  }

  // The dynamic section does not say how many symbols there are. The loader reaches those that a
  // hash table or a relocation leads to. The second word of DT_HASH is its number of symbols.
  size_t SymbolCount() const {
    size_t count = std::max<size_t>(At<Elf64_Word>(Table(DT_HASH) + 4), GnuHashEnd());
    for (const auto& [table, size] : {std::pair(DT_RELA, DT_RELASZ), {DT_JMPREL, DT_PLTRELSZ}}) {
      const absl::string_view entries = bytes_.substr(Table(table), Value(size));
      const size_t start = entries.data() - bytes_.data();
      for (size_t at = 0; at < entries.size(); at += sizeof(Elf64_Rela))
        count = std::max<size_t>(count, ELF64_R_SYM(At<Elf64_Rela>(start + at).r_info) + 1);
    }
    return count;
  }

  // One past the last symbol of DT_GNU_HASH. That table has a header, a filter, the first symbol of
  // each bucket, and then a word for each symbol from `first` on. The last word of a bucket is odd.
  size_t GnuHashEnd() const {
    struct Header {
      Elf64_Word buckets, first, filter_words, shift;
    };
    const size_t table = Table(DT_GNU_HASH);
    const auto header = At<Header>(table);
    const size_t buckets = table + sizeof header + size_t{header.filter_words} * 8;
    const size_t chains = std::min(buckets + size_t{header.buckets} * 4, bytes_.size());
    size_t last = 0;
    for (size_t at = buckets; at < chains; at += 4)
      last = std::max<size_t>(last, At<Elf64_Word>(at));
    if (last == 0 || last < header.first) return header.first;
    for (size_t at = chains + (last - header.first) * 4; at < bytes_.size(); at += 4, ++last) {
      if (At<Elf64_Word>(at) % 2 == 1) break;
    }
    return last + 1;
  }

  absl::string_view bytes_;
  Elf64_Ehdr header_;
  std::vector<Elf64_Phdr> segments_;
  std::multimap<int64_t, uint64_t> dynamic_;
  size_t strings_ = 0;
};

}  // namespace

absl::StatusOr<ElfFile> ReadElf(const std::string& path) {
  ASSIGN_OR_RETURN(const MappedFile file, MappedFile::Open(path));
  const ElfReader reader(file.bytes());
  if (!reader.is_elf())
    return absl::InvalidArgumentError(absl::StrCat(path, ": not an ELF program or library"));
  if (reader.is_truncated())
    return absl::DataLossError(absl::StrCat(path, ": truncated at byte ", file.bytes().size()));
  return reader.Describe();
}

Symbols ReadSymbols(const std::string& path) {
  const MappedFile file = MappedFile::Open(path).value_or(MappedFile());
  if (IsArchive(file.bytes())) return {.defined = ArchiveIndex(file.bytes())};
  return ElfReader(file.bytes()).DynamicSymbols();
}

Words ReadStrings(const std::string& path, absl::string_view prefix, size_t at_most) {
  const MappedFile file = MappedFile::Open(path).value_or(MappedFile());
  absl::string_view rest = ElfReader(file.bytes()).Section(".rodata");
  Words found;
  while (found.size() < at_most && SkipTo(prefix, rest)) {
    const absl::string_view text = rest.substr(0, rest.find('\0'));
    AddOnce(found, std::string(text));
    rest.remove_prefix(text.size());
  }
  return found;
}

absl::string_view SymbolText(absl::string_view object) {
  const ElfReader reader(object);
  absl::string_view names = reader.Section(".dynstr");
  if (names.empty()) names = reader.Section(".strtab");
  absl::string_view searched = names;
  // gcc marks an object that holds only code for link-time optimization with this symbol.
  const bool hides_symbols = names.empty() || SkipTo("__gnu_lto_slim", searched);
  if (hides_symbols) return object;
  return names;
}

Words StrongSymbols(absl::string_view object) {
  const ElfReader reader(object);
  const absl::string_view names = reader.Section(".strtab");
  Words symbols;
  Elf64_Sym symbol = {};
  for (absl::string_view table = reader.Section(".symtab"); table.size() >= sizeof symbol;
       table.remove_prefix(sizeof symbol)) {
    std::memcpy(&symbol, table.data(), sizeof symbol);
    const bool is_defined = symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_COMMON;
    if (!is_defined || ELF64_ST_BIND(symbol.st_info) != STB_GLOBAL) continue;
    const absl::string_view name = absl::ClippedSubstr(names, symbol.st_name);
    symbols.emplace_back(name.substr(0, name.find('\0')));
  }
  return symbols;
}

std::string WithOrigin(absl::string_view run_path, absl::string_view origin) {
  return absl::StrReplaceAll(run_path, {{"$ORIGIN", origin}, {"${ORIGIN}", origin}});
}

std::string HostMachine() { return MachineName(__ehdr_start.e_machine); }

}  // namespace cushim::os
