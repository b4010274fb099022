dependencies:
  - base
  - {role: base, colour: db param}
