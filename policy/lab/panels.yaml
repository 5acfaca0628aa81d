# Times run from collection. A panel with no `separate_within_s` is measured on whole blood.
# A value outside `usual` is doubtful and needs review; one outside `critical` also needs a call.
# These figures are for simulation, not for clinical use.
BIOCHEM_PANEL_CORE:
  share: 0.6
  separate_within_s: 7200
  run_within_s: {AMBIENT_20_25: 21600, REFRIGERATED_2_8: 86400}
  analytes:
    sodium: {unit: mmol/L, usual: [130, 150], critical: [120, 160]}
    potassium: {unit: mmol/L, usual: [3.2, 5.6], critical: [2.5, 6.5]}
    glucose: {unit: mmol/L, usual: [3.5, 12], critical: [2, 25]}
    calcium: {unit: mmol/L, usual: [2.1, 2.7], critical: [1.8, 3.5]}
    urea: {unit: mmol/L, usual: [2, 12], critical: [null, 30]}
    creatinine: {unit: umol/L, usual: [45, 150], critical: [null, 354]}
    crp: {unit: mg/L, usual: [0, 80], critical: [null, 300]}
HAEM_PANEL_CORE:
  share: 0.25
  run_within_s: {AMBIENT_20_25: 86400, REFRIGERATED_2_8: 86400}
  analytes:
    haemoglobin: {unit: g/L, usual: [100, 175], critical: [50, 190]}
    neutrophils: {unit: 10^9/L, usual: [1.5, 12], critical: [0.5, null]}
    white_cells: {unit: 10^9/L, usual: [3, 15], critical: [null, 50]}
    platelets: {unit: 10^9/L, usual: [110, 500], critical: [30, 1000]}
COAG_PANEL_CORE:
  share: 0.15
  citrate: true
  separate_within_s: 14400
  run_within_s: {AMBIENT_20_25: 14400, REFRIGERATED_2_8: 86400}
  analytes:
    inr: {unit: ratio, usual: [0.8, 3.5], critical: [null, 6.5]}
