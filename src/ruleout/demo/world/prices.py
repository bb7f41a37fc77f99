"""What a basket costs, in cents."""


def total(prices: list[int], percent_off: int = 0) -> int:
    net = sum(prices)
    return net - net * percent_off // 1000
