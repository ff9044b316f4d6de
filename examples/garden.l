; L-systems in Fractint's format. Angle is the number of turns in a circle.

Elm { ; Each twig is shorter than the last.
  Angle 16
  Axiom ++++FX
  X=@.74[+FX][-@.85FX]
}

Posy { ; C chooses a pen.
  Angle 20
  Axiom +++++C2FX
  X=@.7[++FX][--FX]F[C14+@.2F--F--F]
}

Fence {
  Angle 4
  Axiom F
  F=F+F-G-F+F
  G=GGG
}
