// The checks that the rows of the table name, by the file that holds them.
#pragma once

#include "lib/repair/causes/table.h"

namespace cushim {

// toolkit.cc
Explainer ExplainNoNvcc, ExplainBadToolkitRoot, ExplainTorchToolkit, ExplainOldToolkit,
    ExplainFailedTest, ExplainClangsToolkit;
Predictor PredictNoNvcc, PredictBadToolkitRoot;

// mixed.cc
Explainer ExplainDisagreement, ExplainForeignHeaders, ExplainMixedTools;
Predictor PredictDisagreement, PredictForeignHeaders, PredictMixedTools;

// architecture.cc
Explainer ExplainRefusedArchitecture, ExplainLowArchitecture, ExplainNoArchitecture,
    ExplainNoKernelImage;
Predictor PredictRefusedArchitecture;

// standard.cc
Explainer ExplainOldStandard, ExplainRefusedStandard;
Predictor PredictRefusedStandard;

// options.cc
Explainer ExplainHostOption, ExplainNvccOption, ExplainVersionedInput, ExplainSystemInclude,
    ExplainTilde, ExplainNotANumber, ExplainStrayInput, ExplainNoHalfOperators;
Predictor PredictHostOption, PredictTilde, PredictStrayInput;

// host.cc
Explainer ExplainNewHostCompiler, ExplainHostHeaders, ExplainNoHostCompiler, ExplainGlibc,
    ExplainKilled;
Predictor PredictNewHostCompiler;

// api.cc
Explainer ExplainUndeclared, ExplainRemovedMember, ExplainOutsideHeader, ExplainToolkitHeader,
    ExplainOldNvtx, ExplainOldTorchApi;

// link.cc
Explainer ExplainNoDeviceLink, ExplainNoRelocatableCode, ExplainLinkedAsC, ExplainMissingPic,
    ExplainUnlinkable, ExplainUnusableFile, ExplainCondaLinker;

// configure.cc
Explainer ExplainMissedLibrary, ExplainOldInstall, ExplainMissingTarget, ExplainVanishedFile;
Predictor PredictMissedLibrary;

// load.cc
Explainer ExplainNoDriver, ExplainOldDriver, ExplainOldLibrary, ExplainUnloadable,
    ExplainOldCxxLibrary, ExplainOldCLibrary, ExplainMixedParts;

// extension.cc
Explainer ExplainIsolation, ExplainTorchNotLoaded, ExplainTorchAbi, ExplainTorchSymbol;

}  // namespace cushim
