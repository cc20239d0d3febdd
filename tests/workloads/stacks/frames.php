<?php
// SPDX-License-Identifier: GPL-2.0
// Sleeps below several kinds of call, for ever. Before each sleep it prints its callers, the innermost first.
namespace Shop;

function nap()
{
    $names = array_map(function ($call) {
        return (isset($call["class"]) ? $call["class"] . "::" : "") . $call["function"];
    }, $calls = debug_backtrace());
    echo "stack ", implode(";", $names), " ", $calls[0]["line"], "\n";
    usleep(50000);
}

class Cart
{
    public function total()
    {
        nap();
    }

    public static function each()
    {
        \array_map("Shop\\price", [1]);
    }
}

function price()
{
    (new Cart)->total();
}

function items()
{
    nap();
    yield 1;
}

for (;;) {
    nap();
    price();
    Cart::each();
    foreach (items() as $item) {
    }
}
