#include "lib/os/elf.h"

#include <gelf.h>

#include <cstring>
#include <memory>

#include "absl/strings/str_cat.h"
#include "lib/os/descriptor.h"
#include "lib/os/files.h"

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

class Reader {
 public:
  explicit Reader(const std::string& path) : file_(OpenFile(path)) {
    [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
    if (file_.ok()) elf_.reset(elf_begin(file_->get(), ELF_C_READ_MMAP, nullptr));
  }

  const absl::Status& status() const { return file_.status(); }
  Elf* get() const { return elf_.get(); }

  // Calls `visit(header, data)` for each section of a type.
  template <typename Visit>
  void ForEachSection(Elf64_Word type, Visit visit) const {
    if (elf_kind(get()) != ELF_K_ELF) return;
    for (Elf_Scn* section = elf_nextscn(get(), nullptr); section != nullptr;
         section = elf_nextscn(get(), section)) {
      GElf_Shdr header;
      if (gelf_getshdr(section, &header) == nullptr || header.sh_type != type) continue;
      if (Elf_Data* data = elf_getdata(section, nullptr)) visit(header, data);
    }
  }

  std::string String(size_t table, size_t offset) const {
    const char* text = elf_strptr(get(), table, offset);
    return text != nullptr ? text : "";
  }

 private:
  absl::StatusOr<Descriptor> file_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
};

// Each entry gives the distance to the next, and the last gives 0.
void ReadVersions(const Reader& reader, ElfFile& file) {
  reader.ForEachSection(SHT_GNU_verdef, [&](const GElf_Shdr& section, Elf_Data* data) {
    GElf_Verdef entry;
    GElf_Verdaux name;
    for (size_t at = 0; at < data->d_size && gelf_getverdef(data, at, &entry) != nullptr;
         at += entry.vd_next) {
      if (gelf_getverdaux(data, at + entry.vd_aux, &name) != nullptr)
        file.versions.push_back(reader.String(section.sh_link, name.vda_name));
      if (entry.vd_next == 0) break;
    }
  });
  reader.ForEachSection(SHT_GNU_verneed, [&](const GElf_Shdr& section, Elf_Data* data) {
    GElf_Verneed entry;
    GElf_Vernaux name;
    for (size_t at = 0; at < data->d_size && gelf_getverneed(data, at, &entry) != nullptr;
         at += entry.vn_next) {
      for (size_t aux = at + entry.vn_aux;
           aux < data->d_size && gelf_getvernaux(data, aux, &name) != nullptr;
           aux += name.vna_next) {
        if ((name.vna_flags & VER_FLG_WEAK) == 0)
          file.needed_versions.emplace_back(reader.String(section.sh_link, entry.vn_file),
                                            reader.String(section.sh_link, name.vna_name));
        if (name.vna_next == 0) break;
      }
      if (entry.vn_next == 0) break;
    }
  });
}

}  // namespace

absl::StatusOr<ElfFile> ReadElf(const std::string& path) {
  const Reader reader(path);
  if (!reader.status().ok()) return reader.status();
  GElf_Ehdr header;
  if (elf_kind(reader.get()) != ELF_K_ELF || gelf_getehdr(reader.get(), &header) == nullptr) {
    return absl::InvalidArgumentError(absl::StrCat(path, ": not an ELF program or library"));
  }
  if (elf_nextscn(reader.get(), nullptr) == nullptr) {
    return absl::DataLossError(absl::StrCat(
        path, ": truncated, or without its section table (at byte ", header.e_shoff, ")"));
  }
  ElfFile file = {.machine = MachineName(header.e_machine)};
  reader.ForEachSection(SHT_DYNAMIC, [&](const GElf_Shdr& section, Elf_Data* data) {
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(data, i, &entry) != nullptr; ++i) {
      const auto text = [&] { return reader.String(section.sh_link, entry.d_un.d_val); };
      if (entry.d_tag == DT_NEEDED) file.needed.push_back(text());
      if (entry.d_tag == DT_SONAME) file.soname = text();
      if (entry.d_tag == DT_RPATH) file.rpath = text();
      if (entry.d_tag == DT_RUNPATH) file.runpath = text();
      if (entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE) != 0) file.is_program = true;
    }
  });
  file.is_program = file.is_program || header.e_type == ET_EXEC;
  ReadVersions(reader, file);
  return file;
}

Symbols ReadSymbols(const std::string& path) {
  const Reader reader(path);
  Symbols symbols;
  if (elf_kind(reader.get()) == ELF_K_AR) {
    size_t count = 0;
    const Elf_Arsym* index = elf_getarsym(reader.get(), &count);
    for (size_t i = 0; index != nullptr && i < count; ++i) {
      if (index[i].as_name != nullptr) symbols.defined.emplace_back(index[i].as_name);
    }
  }
  reader.ForEachSection(SHT_DYNSYM, [&](const GElf_Shdr& section, Elf_Data* data) {
    GElf_Sym symbol;
    for (int i = 1; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
      if (symbol.st_shndx != SHN_UNDEF) {
        symbols.defined.push_back(reader.String(section.sh_link, symbol.st_name));
      } else if (GELF_ST_BIND(symbol.st_info) != STB_WEAK) {
        symbols.undefined.push_back(reader.String(section.sh_link, symbol.st_name));
      }
    }
  });
  return symbols;
}

Words ReadStrings(const std::string& path, absl::string_view prefix, size_t at_most) {
  const Reader reader(path);
  Words found;
  size_t names = 0;
  if (elf_getshdrstrndx(reader.get(), &names) != 0) return found;
  reader.ForEachSection(SHT_PROGBITS, [&](const GElf_Shdr& section, Elf_Data* data) {
    if (data->d_buf == nullptr || reader.String(names, section.sh_name) != ".rodata") return;
    const char* at = static_cast<const char*>(data->d_buf);
    const char* const end = at + data->d_size;
    while (found.size() < at_most) {
      at = static_cast<const char*>(memmem(at, end - at, prefix.data(), prefix.size()));
      if (at == nullptr) return;
      const size_t size = strnlen(at, end - at);
      AddOnce(found, std::string(at, size));
      at += size;
    }
  });
  return found;
}

std::string HostMachine() { return MachineName(__ehdr_start.e_machine); }

}  // namespace cushim::os
