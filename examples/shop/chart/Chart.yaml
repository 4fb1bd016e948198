apiVersion: v2
name: coupons
description: A coupon for the shop, and its CRD
version: 1.0.0
