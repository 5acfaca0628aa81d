# The floor plan. A corridor is listed at one of its ends and can be walked both ways.
walk_s: 12
corridors:
  Z_INGRESS_DOCK: [Z_SRA_RECEPTION]
  Z_SRA_RECEPTION: [Z_ACCESSIONING, Z_RESTRICTED_BIOHAZARD]
  Z_RESTRICTED_BIOHAZARD: [Z_WASTE_DISPOSAL]
  Z_ACCESSIONING: [Z_SORTING_LANES]
  Z_SORTING_LANES: [Z_PREANALYTICS, Z_CENTRIFUGE_BAY]
  Z_PREANALYTICS: [Z_CENTRIFUGE_BAY]
  Z_CENTRIFUGE_BAY: [Z_ALIQUOT_LABEL]
  Z_ALIQUOT_LABEL: [Z_ANALYZER_HALL_A, Z_ANALYZER_HALL_B]
  Z_ANALYZER_HALL_A: [Z_QC_SUPERVISOR, Z_COLD_FRIDGE]
  Z_ANALYZER_HALL_B: [Z_QC_SUPERVISOR, Z_COLD_FRIDGE]
  Z_COLD_FRIDGE: [Z_COLD_FREEZER]
# Where work that needs no device is done.
dock: Z_SRA_RECEPTION
reception: Z_ACCESSIONING
office: Z_QC_SUPERVISOR
# A door left open past its limit alarms, and its zone is shut until the door is closed.
doors:
  D_RESTRICTED_AIRLOCK: {zone: Z_RESTRICTED_BIOHAZARD, limit_s: 200, restricted: true}
  D_MAIN_INNER: {zone: Z_ACCESSIONING, limit_s: 600}
  D_WASTE: {zone: Z_WASTE_DISPOSAL, limit_s: 120}
