colour: db default
