shop_port: 8080
shop_features: {}
