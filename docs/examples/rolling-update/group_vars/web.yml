shop_release: "1.4.2"
shop_features:
  search: true
  reviews: false
