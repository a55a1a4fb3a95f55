"""Working out when each sample was taken, from a stream's time stamps.

A device samples at a steady rate, but a sample is stamped when it reaches the computer. A stamp can
therefore be late, by jitter or a stall, but not early. Plot the stamps against the sample numbers,
and the least late ones lie on a straight line under all the others: the *lower envelope*. Its
slope is the true sampling period. A least-squares line would be pulled up by every stall.

A stamp's *lag* is its time minus sample number × period, and a *floor* is the lowest lag among some
stamps. A stall lifts the floor for a while, lost samples lift it for good, and a clock reset drops
it. The samples that a stall held up, and that then arrive in a rush, are a *backlog*.

`fit.fit_stretches` is the way in. It returns a `Stretch` for each unbroken run of samples:

1. `period` guesses the period, and `floors` finds the least late stamp of each second.
2. `paces` finds where the source changed its rate. Each rate is then fitted separately.
3. `jitter` refines the period, and measures how large a step must be to stand out from noise.
4. `steps` finds the lost samples and the resets, and cuts the stream there.
5. `fit` lays a line under each stretch. Short stretches borrow their rate from long ones.

Before the fit, `offsets` moves a remote device's stamps onto the recorder's clock. After it,
`rates` picks the signal's usual rate, and lists the times when the signal ran at another.
"""
