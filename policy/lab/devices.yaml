# `does` is spin, aliquot or the panel that an analyser measures. `channels` is how many runs a
# centrifuge or analyser can have in progress, and `batch` how many tubes one spin takes.
DEV_CENTRIFUGE_BANK_01:
  {zone: Z_CENTRIFUGE_BAY, does: spin, channels: 3, batch: 60, time: {mean_s: 720, cv: 0.03}}
DEV_ALIQUOTER_01: {zone: Z_ALIQUOT_LABEL, does: aliquot, time: {mean_s: 7, cv: 0.1}}
DEV_CHEM_A_01:
  {zone: Z_ANALYZER_HALL_A, does: BIOCHEM_PANEL_CORE, channels: 2, time: {mean_s: 360, cv: 0.2}}
DEV_CHEM_B_01:
  {zone: Z_ANALYZER_HALL_B, does: BIOCHEM_PANEL_CORE, channels: 2, time: {mean_s: 360, cv: 0.2}}
DEV_HAEM_01: {zone: Z_ANALYZER_HALL_A, does: HAEM_PANEL_CORE, time: {mean_s: 36, cv: 0.2}}
DEV_COAG_01:
  {zone: Z_ANALYZER_HALL_B, does: COAG_PANEL_CORE, channels: 2, time: {mean_s: 300, cv: 0.2}}
