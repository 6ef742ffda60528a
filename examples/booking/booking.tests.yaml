tests:
  - vars: {message: "Hi, this is Priya. Table for 4 on Friday, please."}
    expected: {name: Priya, guests: 4, day: Friday}
  - vars: {message: "Could you fit six of us in on Saturday? Name's Tom."}
    expected: {name: Tom, guests: 6, day: Saturday}
  - vars: {message: "Two people on Sunday, if you have room."}
    expected: {name: null, guests: 2, day: Sunday}
  - vars: {message: "Marta here. We'd like a table for 3."}
    expected: {name: Marta, guests: 3, day: null}
  - vars: {message: "Please book Friday for eight, under Okafor."}
    expected: {name: Okafor, guests: 8, day: Friday}
  - vars: {message: "I'm Lena and we are a party of 5 coming Thursday."}
    expected: {name: Lena, guests: 5, day: Thursday}
  - vars: {message: "Do you have a table for ten on Saturday?"}
    expected: {name: null, guests: 10, day: Saturday}
  - vars: {message: "Sunday lunch for 7 people. Thanks, Yusuf"}
    expected: {name: Yusuf, guests: 7, day: Sunday}
  - vars: {message: "Reservation for Chen, two guests, Wednesday."}
    expected: {name: Chen, guests: 2, day: Wednesday}
  - vars: {message: "It's Diego. Can I get a table for four?"}
    expected: {name: Diego, guests: 4, day: null}
  - vars: {message: "Thursday works best. There will be 12 of us. Ingrid"}
    expected: {name: Ingrid, guests: 12, day: Thursday}
  - vars: {message: "We need seats for 9 on Tuesday."}
    expected: {name: null, guests: 9, day: Tuesday}
  - vars: {message: "Hello! Amara speaking, three for dinner on Wednesday."}
    expected: {name: Amara, guests: 3, day: Wednesday}
  - vars: {message: "Put Novak down for Tuesday, five people."}
    expected: {name: Novak, guests: 5, day: Tuesday}
  - vars: {message: "My name is Sam. Just 1 seat on Friday."}
    expected: {name: Sam, guests: 1, day: Friday}
  - vars: {message: "A table for two by the window on Saturday, for Rossi."}
    expected: {name: Rossi, guests: 2, day: Saturday}
