db_port: 5432
