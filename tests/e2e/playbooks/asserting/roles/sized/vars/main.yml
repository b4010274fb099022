of_role: true
