#include "lib/state/output_records.h"

#include "lib/state/journal.h"

namespace cushim {

void OutputRecords::Log(const LoggedCompile& compile) const {
  LogCompile(compile, env_);
  Journal(env_).AddCompile(compile);
}

void OutputRecords::Log(const Repair& repair) const { Journal(env_).AddRepair(repair); }

BuildState OutputRecords::UsersState() const { return {Build{"/"}, env_}; }

}  // namespace cushim
