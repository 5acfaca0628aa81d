origin: SITE_ACUTE
destination: SITE_HUB
every_s: 900  # STAT specimens do not wait for the timetable
time: {mean_s: 600, cv: 0.1}
band_c: [20, 25]
