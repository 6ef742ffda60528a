criteria:
  - must: Promises no refund, replacement, discount or voucher, since only staff can grant those
  - optional: Thanks the customer or says sorry
tests:
  - description: broken pot
    vars: {email: "My olive tree came with its pot cracked in half. What now?"}
  - description: late order
    vars: {email: It has been three weeks and my bulbs are not here. I am really annoyed.}
  - description: care question
    vars: {email: "How often should I water a snake plant?"}
    assert:
      - type: icontains
        value: water
